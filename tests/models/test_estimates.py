"""A run's limit of tokens, where the provider does not report them all."""

import itertools

import pytest

from tests.models.common import chunk, completed, lookup, piece, stream
from tests.support import bodies, events_of
from tests.support.model_servers import HttpError, Raw, sse
from toolwire import Agent, App, File, tool
from toolwire.models import AssistantMessage, ModelReply, Usage
from toolwire.testing import ScriptedModel, TestClient, ToolCall

LONG = "word " * 800  # About 1,000 tokens.
CALL = piece('{"key": "a"}', "lookup", index=0, id="a")
LOOK_UP = ToolCall("lookup", {"key": "a"})


def calling(text="", **usage):
    return stream(chunk(content=text), CALL | {"usage": usage}, finish="tool_calls")


def opened_and_never_counted():
    usage = {"input_tokens": 5, "output_tokens": 1}
    blocks = [{"type": "text", "text": LONG}, {"type": "tool_use", "id": "a", "name": "lookup"}]
    starts = [
        {"type": "content_block_start", "index": index, "content_block": block}
        for index, block in enumerate(blocks)
    ]
    end = {"type": "message_delta", "delta": {"stop_reason": "tool_use"}}
    return Raw(sse({"type": "message_start", "message": {"usage": usage}}, *starts, end))


def assert_stopped_on_an_estimate(events):
    error = events[-1].run_failed.error
    assert (error.reason, "an estimate" in error.message) == ("MAX_TOTAL_TOKENS", True)


WHOLE = calling(prompt_tokens=5, completion_tokens=5)


@pytest.mark.parametrize(
    ("provider", "input", "turns", "reported"),
    [
        ("vllm", LONG, [calling()], 0),
        ("vllm", "Go.", [calling(LONG)], 0),
        ("vllm", LONG, [calling(completion_tokens=5)], 5),
        ("vllm", "Go.", [calling(LONG, prompt_tokens=5)], 5),
        ("vllm", "Go.", [Raw(sse(chunk(content=LONG))), WHOLE], 10),
        ("vllm", LONG, [Raw(sse(CALL)), WHOLE], 10),
        ("anthropic", "Go.", [opened_and_never_counted()], 5),
    ],
    ids=["input", "output", "only output", "only input", "cut text", "cut call", "opening count"],
)
async def test_limit_holds_and_only_the_providers_figures_are_shown(
    host, spans, provider, input, turns, reported
):
    client, _ = await host(provider, turns, split=False, max_total_tokens=900)
    events = await events_of(client, input=input)
    assert_stopped_on_an_estimate(events)
    usage = events[-1].run_failed.usage
    assert usage.input_tokens + usage.output_tokens == reported
    on_spans = [n for span in spans() for key, n in span.attributes.items() if "usage." in key]
    assert sum(on_spans) == 2 * reported


@pytest.mark.parametrize("turns", [[WHOLE], [HttpError(429), WHOLE]], ids=["reported", "refused"])
async def test_nothing_is_added_for_a_reported_or_a_refused_request(host, turns):
    client, _ = await host("vllm", [*turns, "Done."], max_total_tokens=11)
    assert completed(await events_of(client, input=LONG)).text == "Done."


async def test_image_does_not_count_by_its_bytes(serve):
    model = ScriptedModel(itertools.repeat(LOOK_UP))
    app = App("test", agents=[Agent("agent", "", model, [lookup], max_total_tokens=4000)])
    files = [File(bytes(100_000), "image/png")]
    assert_stopped_on_an_estimate(await events_of(await serve(app), files=files))
    assert len(model.requests) == 3


@tool(description="d", requires_approval=True)
async def pay() -> str:
    return "paid"


def reported(call):
    return ModelReply(message=AssistantMessage("", (call,)), usage=Usage(1, 1))


def desk(turns):
    expert = Agent("expert", "", ScriptedModel([LONG])).as_tool()
    agent = Agent("agent", "", ScriptedModel(turns), [expert, pay], max_total_tokens=2500)
    return App("desk", agents=[agent])


async def test_own_and_inner_estimates_count_after_a_recovery(tmp_path):
    database = f"sqlite:///{tmp_path}/runs.db"
    # The inner agent's answer is a thousand tokens, and so is reading it in the second turn.
    before = desk([reported(ToolCall("expert", {"input": "Go."})), ToolCall("pay")])
    async with TestClient(before, database=database) as client:
        run = await client.start_run("agent", "Go.")
        async with client.watch_run(run.run_id) as watch:
            async for event in watch:
                if waiting := bodies([event], "tool_call_waiting"):
                    break

    third = ModelReply(message=AssistantMessage("", (ToolCall("absent"),)), usage=Usage(600, 1))
    async with TestClient(desk([third, "Unreached."]), database=database) as client:
        await client.approve_call(run.run_id, waiting[0].call_id)
        async with client.watch_run(run.run_id) as watch:
            events = [event async for event in watch]
    assert_stopped_on_an_estimate(events)
    assert events[-1].run_failed.usage.input_tokens == 601
