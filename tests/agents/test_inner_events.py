"""The events of an agent that runs as a tool, in the stream of the run around it."""

import asyncio
from functools import partial

import pytest

from tests.support import bodies, events_of, eventually, kinds
from toolwire import Agent, App, ToolContext, ToolError, tool
from toolwire.models import ModelError
from toolwire.testing import ScriptedModel, TestClient, ToolCall
from toolwire_client import Conflict

LOOK = ToolCall("look")
ask = partial(ToolCall, arguments_json='{"input": "Go."}')


@tool(description="d")
async def look() -> str:
    return "seen"


def team(inner=(LOOK, "Inner words."), tools=(look,), **options):
    expert = Agent("expert", "", ScriptedModel(inner), tools, max_turns=500)
    middle = ScriptedModel([ask("expert"), "Middle words."])
    middle = Agent("middle", "", middle, [expert.as_tool()], max_turns=500)
    model = ScriptedModel([ask("middle"), "Done."])
    agent = Agent("agent", "", model, [middle.as_tool()], max_turns=500, **options)
    return App("test", agents=[agent])


@pytest.fixture(params=["live", "stored"])
def run(request, serve, tmp_path):
    async def events(app, **options):
        if request.param == "live":
            return await events_of(await serve(app), **options)
        client = await serve(app, database=f"sqlite:///{tmp_path}/runs.db")
        started = await client.start_run("agent", "Go.", **options)
        async with client.watch_run(started.run_id) as watch:
            return [event async for event in watch]

    return events


def inside(events, call):
    return [inner.event for inner in bodies(events, "inner_event") if inner.call_id == call.call_id]


def text_of(events):
    return "".join(delta.text for delta in bodies(events, "assistant_delta"))


def is_gapless(events):
    return [event.sequence for event in events] == list(range(1, len(events) + 1))


async def test_each_is_marked_with_its_call_at_any_depth(run):
    events = await run(team(), include_inner_events=True)

    middle = inside(events, *bodies(events, "tool_call_started"))
    expert = inside(events, *bodies(middle, "tool_call_started"))
    assert len(middle) + len(expert) == kinds(events).count("inner_event")
    for stream, text in [(events, "Done."), (middle, "Middle words."), (expert, "Inner words.")]:
        assert is_gapless(stream)
        assert text_of(stream) == stream[-1].run_completed.text == text
    assert [stream[0].run_started.agent for stream in (middle, expert)] == ["middle", "expert"]
    assert len({stream[0].run_id for stream in (events, middle, expert)}) == 3
    assert bodies(expert, "tool_call_completed")[0].output_json == '{"result":"seen"}'
    assert not expert[-1].run_completed.messages
    assert "inner_event" not in kinds(events)[kinds(events).index("tool_call_completed") :]


async def test_caller_that_does_not_ask_gets_none(run):
    events = await run(team())
    assert "inner_event" not in kinds(events)
    assert "Inner words." not in str(events)


async def test_inner_failure_is_not_the_runs_result(serve):
    client = await serve(team([ModelError("No.", "NO")]))
    async with client.run("agent", "Go.", include_inner_events=True) as run:
        inner = [event.inner_event.event async for event in run]
        assert (await run.result()).text == "Done."
    assert [failed.error.reason for failed in bodies(inner, "run_failed")] == ["NO"]


async def test_words_that_middleware_may_redact_are_left_out(run):
    async def redact(call, call_next):
        await call_next()
        return {"result": "[redacted]"}

    events = await run(team(middleware=[redact]), include_inner_events=True)
    assert "Middle words" not in str(events)
    assert "Inner words" not in str(events)
    middle = inside(events, *bodies(events, "tool_call_started"))
    assert is_gapless(middle)
    assert kinds(middle)[-1] == "run_completed"


async def test_nor_do_arguments_progress_and_errors_get_past_middleware(run):
    @tool(description="d")
    async def check(card: str, context: ToolContext) -> None:
        context.report_progress(f"Checking {card}.", 0.5)
        raise ToolError(f"{card} is blocked.", reason="BLOCKED")

    async def redact(call, call_next):
        return await call_next()

    calls = [ToolCall("check", '{"card": "s3cret"}'), ToolCall("check", '{"s3cret": 1}')]
    retry = ModelError("s3cret", "BUSY", retryable=True, retry_after=0)
    script = [[*calls, ToolCall("s3cret")], retry, ModelError("s3cret", "NO")]
    events = await run(team(script, [check], middleware=[redact]), include_inner_events=True)
    assert "s3cret" not in str(events)
    inner = [each.event for each in bodies(events, "inner_event")]
    assert {(f.tool_name, f.error.reason) for f in bodies(inner, "tool_call_failed")} == {
        ("check", "BLOCKED"),
        ("check", "TOOL_INPUT_INVALID"),
        ("", "TOOL_NOT_FOUND"),
        ("expert", "NO"),
    }
    assert 0.5 in [progress.fraction for progress in bodies(inner, "tool_call_progress")]


async def test_slow_reader_holds_the_inner_run_back():
    calls = []

    @tool(description="d")
    async def bulk() -> str:
        calls.append("bulk")
        return "x" * 500_000

    app = team([ToolCall("bulk")] * 30 + ["Inner words."], [bulk])
    async with (
        TestClient(app) as client,
        client.run("agent", "Go.", include_inner_events=True) as run,
    ):
        await anext(run)
        await eventually(lambda: len(calls) >= 3)
        for _ in range(5000):
            await asyncio.sleep(0)
        assert len(calls) < 15
        assert (await run.result()).text == "Done."
    assert len(calls) == 30


async def test_request_id_is_not_repeated_with_another_choice(serve, tmp_path):
    client = await serve(team(), database=f"sqlite:///{tmp_path}/runs.db")
    start = partial(client.start_run, "agent", "Go.", request_id="r")
    first = await start(include_inner_events=True)
    assert (await start(include_inner_events=True)).run_id == first.run_id
    with pytest.raises(Conflict):
        await start()
