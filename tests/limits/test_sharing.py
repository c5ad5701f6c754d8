"""One tenant fills a limit, and another still gets in."""

import asyncio
import socket
import threading

import grpc
import httpx
import pytest

from tests.support import eventually
from toolwire import Agent, App, Principal, tool
from toolwire.limits import request_reader
from toolwire.testing import ScriptedModel, ToolCall
from toolwire_client import Overloaded, ToolwireError, v1
from toolwire_client.errors import from_message


def named_by_token(metadata, peer):
    """The token is a tenant, perhaps empty, and a subject, with a slash between."""
    tenant, _, subject = metadata["authorization"].removeprefix("Bearer ").partition("/")
    return Principal(subject, tenant)


class Hall:
    """Holds every call until it is released, and notes whose each is."""

    def __init__(self):
        self.entered, self.doors = [], threading.Semaphore(0)
        self.released = asyncio.Event()

        @tool(description="d")
        async def wait(principal: Principal, text: str = "") -> None:
            self.entered.append(principal.tenant)
            await self.released.wait()

        @tool(description="d")
        def block(principal: Principal) -> None:
            self.entered.append(principal.tenant)
            assert self.doors.acquire(timeout=60)

        def turn(request):
            return "Done." if request.messages[1:] else ToolCall("wait", "{}")

        agent = Agent("agent", "", ScriptedModel(iter(lambda: turn, None)), [wait])
        limited = tool(wait, name="limited", description="d", max_concurrency=8)
        self.app = App("t", tools=[block, limited], agents=[agent], authenticator=named_by_token)

    async def enter(self, request, token):
        """Returns the request's task once it is inside, or else the reason of its refusal."""
        task, before = asyncio.create_task(request(token=token)), len(self.entered)
        await eventually(lambda: task.done() or len(self.entered) > before)
        return task.exception().reason if task.done() else task


async def run(client, **options):
    async with client.run("agent", "Go.", **options) as events:
        await events.result()


LIMITS = {
    "TOO_MANY_CALLS": ({"max_concurrent_calls": 8}, lambda c, **o: c.invoke("wait", **o)),
    "TOO_MANY_RUNS": ({"max_concurrent_runs": 8}, run),
    "TOO_MANY_BYTES": (
        {"max_bytes_in_flight": 800_000},
        lambda c, **o: c.invoke("wait", {"text": "x" * 100_000}, **o),
    ),
    "TOO_MANY_REQUESTS": (
        {"max_http_connections": 11, "http_port": 0},
        lambda c, **o: post(c.server.http_url + "/v1/tools/wait/invoke", **o),
    ),
}


async def post(url, token):
    async with httpx.AsyncClient(timeout=60, verify=False) as http:
        reply = await http.post(url, headers={"authorization": f"Bearer {token}"})
    if reply.is_error:
        raise from_message(v1.Error(reason=reply.json()["error"]["reason"]))


@pytest.mark.parametrize("reason", LIMITS)
async def test_others_get_a_quarter_more_and_nothing_is_evicted(serve, reason):
    settings, request = LIMITS[reason]
    client = await serve((hall := Hall()).app, **settings)

    async def enter(token):
        return await hall.enter(lambda **options: request(client, **options), token)

    inside = [await enter("big/ada") for _ in range(8)]
    assert [await enter("big/ada"), await enter("big/bob")] == [reason] * 2
    inside += [await enter("small/ada"), await enter("/ada")]
    assert await enter("late/ada") == reason

    hall.released.set()
    await asyncio.gather(*inside)
    await request(client, token="big/ada")


async def test_tools_own_limit_has_no_reserve(serve):
    client = await serve((hall := Hall()).app)
    inside = [
        await hall.enter(lambda **o: client.invoke("limited", **o), "big/a") for _ in range(8)
    ]
    with pytest.raises(Overloaded, match="limited is at its limit of 8"):
        await client.invoke("limited", token="small/a")
    hall.released.set()
    await asyncio.gather(*inside)


async def test_tenants_take_turns_at_a_tools_threads(serve, spans):
    client = await serve((hall := Hall()).app, threads_per_tool=1)
    big = asyncio.create_task(client.invoke_batch([("block", None)] * 6, token="big/a"))
    await eventually(lambda: spans("execute_tool"))  # The sixth is refused, so the queue is full.
    small = asyncio.create_task(client.invoke_batch([("block", None)] * 2, token="small/a"))
    await eventually(lambda: len(spans("execute_tool")) == 2)

    hall.doors.release(6)
    outcomes = await big + await small
    assert sum(isinstance(outcome, ToolwireError) for outcome in outcomes) == 2
    assert hall.entered == ["big", "big", "small", "big", "big", "big"]


async def test_requests_that_never_arrive_hold_up_no_other_tenant(serve, monkeypatch):
    monkeypatch.setattr(request_reader, "_SLOW_SECONDS", 0.2)
    client = await serve((hall := Hall()).app)
    hall.released.set()
    begin = client.channel.stream_stream("/toolwire.v1.ToolService/InvokeTool")

    async def stay_silent():
        call = begin(metadata=[("authorization", "Bearer big/a")])
        while await call.read() is not grpc.aio.EOF:
            pass

    silent = [asyncio.create_task(stay_silent()) for _ in range(100)]
    assert await client.invoke("wait", token="small/a") == {"result": None}
    refused, _ = await asyncio.wait(silent, return_when=asyncio.FIRST_COMPLETED)
    assert "Overloaded" in refused.pop().exception().details()
    assert await client.invoke("wait", token="small/a") == {"result": None}
    for task in silent:
        task.cancel()
    await asyncio.gather(*silent, return_exceptions=True)


async def test_replies_that_nobody_reads_count_against_their_tenant(serve):
    @tool(description="d")
    async def dump(size: int) -> str:
        return "x" * size

    app = App("t", tools=[dump], authenticator=named_by_token)
    client = await serve(app, http_port=0, max_bytes_in_flight=1_000_000, max_output_bytes=10**8)
    reader, writer = await asyncio.open_connection("127.0.0.1", client.server.http_port)
    # Or the kernel could take the whole reply on the client's behalf.
    writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 200_000)
    writer.write(
        b"POST /v1/tools/dump/invoke HTTP/1.1\r\nhost: localhost\r\n"
        b'authorization: Bearer big/a\r\ncontent-length: 17\r\n\r\n{"size":10000000}'
    )
    assert b"200 OK" in await reader.readline()

    with pytest.raises(Overloaded, match="bytes"):
        await client.invoke("dump", {"size": 1}, token="big/a")
    assert await client.invoke("dump", {"size": 1}, token="small/a") == {"result": "x"}
    await reader.readexactly(10_000_000)
    assert await client.invoke("dump", {"size": 1}, token="big/a") == {"result": "x"}
    writer.close()
