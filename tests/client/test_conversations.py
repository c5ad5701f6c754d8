from types import SimpleNamespace

import grpc

from toolwire_client import AsyncClient, v1


async def test_pages_of_a_conversation_have_one_deadline(monkeypatch):
    now, seconds_left = [0], []

    async def page(data, context):
        number = int(v1.GetConversationRequest.FromString(data).page_token or 3)
        seconds_left.append(round(context.time_remaining(), -2))
        now[0] += 200
        return v1.Conversation(
            conversation_id="c",
            messages=[{"user": {"text": f"{number}{letter}"}} for letter in "ab"],
            active_run={"run_id": f"run-{number}"},
            next_page_token=str(number - 1 or ""),
        ).SerializeToString()

    monkeypatch.setattr("toolwire_client._retries.time", SimpleNamespace(monotonic=lambda: now[0]))
    handlers = {"GetConversation": grpc.unary_unary_rpc_method_handler(page)}
    server = grpc.aio.server(
        handlers=[grpc.method_handlers_generic_handler("toolwire.v1.RunService", handlers)]
    )
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    try:
        async with AsyncClient(f"127.0.0.1:{port}", timeout=600) as client:
            whole = await client.get_conversation("c")
    finally:
        await server.stop(None)
    assert [message.user.text for message in whole.messages] == ["1a", "1b", "2a", "2b", "3a", "3b"]
    assert (whole.conversation_id, whole.active_run.run_id) == ("c", "run-3")
    assert (whole.next_page_token, seconds_left) == ("", [600, 400, 200])
