"""Durable runs that are large, or many."""

import asyncio
import json
import tracemalloc
from contextlib import AsyncExitStack, aclosing

import pytest

from tests.durable.common import Runs
from tests.support import eventually
from toolwire import Agent, App, tool
from toolwire.models import UserMessage
from toolwire.testing import ScriptedModel, ToolCall
from toolwire_client import errors

MB = 1_000_000


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.toolchain)])
def database(request, sqlite):
    is_sqlite = request.param == "sqlite"
    return sqlite if is_sqlite else request.getfixturevalue("postgres").new_database()


@tool(description="Gives this many bytes.")
async def fetch(size: int) -> str:
    return "x" * size


@tool(description="Waits for approval.", requires_approval=True)
async def send(text: str) -> None:
    pass


def reader(*calls):
    """An app that makes these calls when told "Go.", and otherwise only answers."""

    def reply(request):
        is_asked = request.messages[-1] == UserMessage("Go.")
        return [ToolCall(name, json.dumps(input)) for name, input in calls] if is_asked else "Done."

    return App("test", agents=[Agent("clerk", "", ScriptedModel([reply] * 20), [fetch, send])])


async def say(runs, input):
    assert await runs.answer(await runs.start(input, conversation_id="c")) == "Done."
    return (await runs.call("GetConversation", conversation_id="c")).messages


async def test_turn_over_the_limit_stays_with_its_results_cut(serve, sqlite):
    app = reader(*[("fetch", {"size": 100_000})] * 4, ("fetch", {"size": 1000}))
    client = await serve(app, database=sqlite)
    runs = Runs(client.channel)
    await say(runs, "Go.")
    # The next turn does not push it out either.
    messages = await say(runs, "Thanks.")
    assert [m.user.text for m in messages if m.HasField("user")] == ["Go.", "Thanks."]
    *cut, whole = (m.tool_result.content for m in messages if m.HasField("tool_result"))
    assert [text.endswith("the stored conversation.]") for text in cut] == [True] * 4
    assert json.loads(whole) == {"result": "x" * 1000}
    assert 399_000 < sum(message.ByteSize() for message in messages) <= 400_000
    async with client.run("clerk", "Is it valid?", history=messages) as events:
        assert (await events.result()).text == "Done."


async def test_conversation_is_measured_in_utf_8(serve, sqlite):
    runs = Runs((await serve(reader(), database=sqlite)).channel)
    await say(runs, "Hello.")
    messages = await say(runs, "文" * 70_000)
    assert [m.user.text for m in messages[::2]] == ["Hello.", "文" * 70_000]

    asked, answered = await say(runs, "文" * 200_000)
    assert asked.user.text.startswith("文" * 133_000)
    assert (asked.ByteSize() < 400_000, answered.assistant.text) == (True, "Done.")


async def test_arguments_that_do_not_fit_are_left_as_json(serve, sqlite):
    app = reader(("fetch", {"size": 1, "note": "x" * 5000}))
    runs = Runs((await serve(app, database=sqlite, max_conversation_bytes=2000)).channel)
    _, asked, result, _ = await say(runs, "Go.")
    [call] = asked.assistant.tool_calls
    assert (call.arguments_json, call.id) == ("{}", result.tool_result.tool_call_id)


@pytest.fixture
def memory():
    """Call it, to count from then on. It returns what gives the bytes now held, and their peak."""

    def start():
        tracemalloc.start()
        return tracemalloc.get_traced_memory

    yield start
    tracemalloc.stop()


async def test_watcher_that_does_not_read_is_not_read_far_ahead_for(serve, database, memory):
    app = reader(*[("fetch", {"size": MB})] * 20)
    runs = Runs((await serve(app, database=database)).channel)
    events = await runs.ended(run_id := await runs.start("Go."))
    after = next(e.sequence for e in events if e.HasField("tool_call_completed")) - 1
    measure = memory()
    async with AsyncExitStack() as stack:
        for _ in range(5):
            watch = runs.stream("WatchRun", run_id=run_id, after_sequence=after)
            await anext(await stack.enter_async_context(aclosing(watch)))
        assert measure()[0] < 5 * 6 * MB


async def test_list_reads_only_a_page_of_large_waiting_calls(serve, database, memory):
    runs = Runs((await serve(reader(("send", {"text": "x" * MB})), database=database)).channel)
    started = [await runs.start("Go.") for _ in range(12)]
    for run_id in started:
        await runs.until(run_id, "tool_call_waiting")
    measure, listed, token = memory(), [], None
    while token != "":
        page = await runs.call("ListRuns", page_token=token)
        listed += [run.run_id for run in page.runs if run.pending_calls]
        token = page.next_page_token
    assert listed == started[::-1]
    assert measure()[1] < 12 * MB


async def test_recovered_run_does_not_hold_its_old_outputs(serve, sqlite, memory):
    app = reader(*[("fetch", {"size": MB})] * 20, ("send", {"text": "x"}))
    client = await serve(app, database=sqlite)
    runs = Runs(client.channel)
    await runs.until(run_id := await runs.start("Go."), "tool_call_completed", 20)
    [call] = (await runs.get(run_id)).pending_calls
    await client.server.__aexit__()

    held = []

    def note(request):
        held.append(measure()[0])
        return "Done."

    measure = memory()
    app = App("test", agents=[Agent("clerk", "", ScriptedModel([note] * 2), [fetch, send])])
    runs = Runs((await serve(app, database=sqlite)).channel)
    await runs.resolve(run_id, call, approve={})
    assert (await eventually(lambda: held, 60))[0] < 15 * MB


async def start_many(runs, count, **fields):
    """The ids of those that got in."""
    starts = (runs.start("refund", **fields) for _ in range(count))
    outcomes = await asyncio.gather(*starts, return_exceptions=True)
    assert all(isinstance(outcome, str | errors.Overloaded) for outcome in outcomes)
    return [outcome for outcome in outcomes if isinstance(outcome, str)]


async def test_tenant_that_fills_the_limit_leaves_the_others_a_reserve(open_shop):
    async with open_shop(max_durable_runs=8) as runs:
        waiting = await start_many(runs, 30)
        assert len(waiting) == 8
        for run_id in waiting:
            await runs.until(run_id, "tool_call_waiting")
        assert await start_many(runs.acting_as("bo"), 1) == []
        other = runs.acting_as("cy", tenant="other")
        assert await other.answer(await other.start("pack")) == "Done: pack-1"

    # Recovered runs are all kept, whatever the limit, and count as their tenant's.
    async with open_shop(max_durable_runs=4) as runs:
        for run_id in waiting[:4]:
            await runs.call("CancelRun", run_id=run_id)
        assert await start_many(runs, 1) == []
        assert len(await start_many(runs.acting_as("cy", tenant="other"), 5)) == 1


async def test_repeats_of_a_request_share_the_last_place(open_shop, database):
    async with open_shop(database=database, max_durable_runs=1) as runs:
        ids = await start_many(runs, 10, request_id="r")
        assert ids == ids[:1] * 10


async def test_refused_or_repeated_request_keeps_no_place(open_shop):
    async with open_shop(max_durable_runs=2) as runs:
        for _ in range(3):
            await runs.start("refund", conversation_id="c", request_id="r")
            with pytest.raises(errors.Conflict):
                await runs.start("refund", conversation_id="c")
        assert len(await start_many(runs, 3)) == 1
