"""The providers' own SDKs read the stand-ins as Toolwire does, so the stand-ins are faithful."""

import json

import httpx
import pytest

from tests.models.common import calls, completed
from tests.support import events_of
from tests.support.model_servers import KEY, ModelServer, Reply

REPLY = Reply(
    "Zoë\u2028looks 🔎 up 東京.",
    [("lookup", '{"key": "東京 🗼"}'), ("lookup", '{"key": "é"}')],
    reasoning="Hmm… two keys.",
)
HELLO = [{"role": "user", "content": "Hello"}]


async def read_chat(url):
    import openai

    options = {"model": "m", "messages": HELLO, "stream_options": {"include_usage": True}}
    async with (
        openai.AsyncOpenAI(base_url=url, api_key=KEY, max_retries=0) as sdk,
        sdk.chat.completions.stream(**options) as stream,
    ):
        final = await stream.get_final_completion()
    message = final.choices[0].message
    found = [(c.id, c.function.name, json.loads(c.function.arguments)) for c in message.tool_calls]
    return message.content, found, (final.usage.prompt_tokens, final.usage.completion_tokens)


async def read_responses(url):
    import openai

    async with (
        openai.AsyncOpenAI(base_url=url, api_key=KEY, max_retries=0) as sdk,
        sdk.responses.stream(model="m", input=HELLO, store=False) as stream,
    ):
        deltas = [e.delta async for e in stream if e.type == "response.output_text.delta"]
        final = await stream.get_final_response()
    assert "".join(deltas) == final.output_text
    items = [item for item in final.output if item.type == "function_call"]
    found = [(item.call_id, item.name, json.loads(item.arguments)) for item in items]
    return final.output_text, found, (final.usage.input_tokens, final.usage.output_tokens)


async def read_messages(url):
    import anthropic

    async with (
        anthropic.AsyncAnthropic(base_url=url, api_key=KEY, max_retries=0) as sdk,
        sdk.messages.stream(model="m", messages=HELLO, max_tokens=100) as stream,
    ):
        final = await stream.get_final_message()
    text = "".join(block.text for block in final.content if block.type == "text")
    found = [(b.id, b.name, b.input) for b in final.content if b.type == "tool_use"]
    usage = final.usage
    read = usage.input_tokens + usage.cache_creation_input_tokens + usage.cache_read_input_tokens
    return text, found, (read, usage.output_tokens)


SDKS = {"openai-chat": read_chat, "openai": read_responses, "anthropic": read_messages}


async def test_sdk_and_toolwire_read_the_same_text_calls_and_usage(provider, host):
    async with ModelServer(provider, [REPLY]) as server:
        text, found, usage = await SDKS[provider](server.url)
    client, _ = await host(provider, [REPLY, "Done."])
    events = await events_of(client)
    turn, total = completed(events).messages[1].assistant, completed(events).usage
    assert text == turn.text == REPLY.text
    assert found == [
        (call.id, call.name, json.loads(call.arguments_json)) for call in turn.tool_calls
    ]
    assert calls(events) == REPLY.calls
    assert usage == (total.input_tokens / 2, total.output_tokens / 2) == (10, 5)


def without_a_result(body):
    conversation = body.get("messages") or body["input"]
    del conversation[-1]
    return body


def without_the_signature(body):
    return json.loads(json.dumps(body).replace("signed/1==", ""))


def with_a_bad_tool_name(body):
    return json.loads(json.dumps(body).replace("lookup", "look up"))


@pytest.mark.parametrize("spoil", [without_a_result, without_the_signature, with_a_bad_tool_name])
async def test_stand_in_rejects_what_the_real_api_rejects(provider, host, spoil):
    client, server = await host(provider, [REPLY, "Done.", "Again."])
    completed(await events_of(client))
    good = server.requests[1]
    headers = {name: value for name, value in good.headers.items() if name != "content-length"}
    url = httpx.URL(server.url).copy_with(path=good.target)
    async with httpx.AsyncClient(headers=headers, verify=False) as http:
        assert (await http.post(url, json=good.body)).status_code == 200
        assert (await http.post(url, json=spoil(good.body))).status_code == 400
    assert len(server.rejections) == 1


async def test_stand_in_splits_characters():
    async with (
        ModelServer("openai-chat", ["東京"], key=None) as server,
        httpx.AsyncClient() as http,
    ):
        body = {"model": "m", "stream": True, "messages": HELLO}
        async with http.stream("POST", f"{server.url}/chat/completions", json=body) as response:
            assert any([part.endswith("東".encode()[:1]) async for part in response.aiter_raw()])
