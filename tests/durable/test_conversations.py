import asyncio

import pytest

from tests.support import eventually
from toolwire.models import AssistantMessage
from toolwire_client import errors

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def say(runs, input):
    return (await runs.ended(await runs.start(input, conversation_id="c")))[-1]


async def conversation(runs):
    return await runs.call("GetConversation", conversation_id="c")


async def test_next_run_gets_the_history_with_its_reasoning(runs):
    first = await say(runs, "pack")
    second = await say(runs, "# again")
    history = runs.model.requests[-1].messages
    assert (len(history), history[-1].text) == (5, "# again")
    assert [m.provider_state for m in history if isinstance(m, AssistantMessage)] == [
        "reasoning"
    ] * 2
    stored = await conversation(runs)
    assert list(stored.messages) == [*first.run_completed.messages, *second.run_completed.messages]
    assert not stored.HasField("active_run")


async def test_only_one_of_many_runs_gets_the_conversation(runs):
    starts = (runs.start("refund", conversation_id="c") for _ in range(8))
    results = await asyncio.gather(*starts, return_exceptions=True)
    [run_id] = [result for result in results if isinstance(result, str)]
    assert [r.reason for r in results if isinstance(r, errors.Conflict)] == [
        "CONVERSATION_BUSY"
    ] * 7
    calls = await runs.until(run_id, "tool_call_waiting")
    active = (await conversation(runs)).active_run
    assert (active.run_id, list(active.pending_calls)) == (run_id, calls)
    with pytest.raises(errors.Conflict, match=run_id):
        await runs.call("DeleteConversation", conversation_id="c")


async def test_conversation_goes_on_after_a_cancel_during_a_tool(runs):
    runs.floor.hold("charge")
    run_id = await runs.start("charge", conversation_id="c")
    await eventually(lambda: runs.floor.steps("charge"))
    await runs.call("CancelRun", run_id=run_id)
    await say(runs, "# and now?")
    _, call, result, _ = runs.model.requests[-1].messages
    assert (result.tool_call_id, result.is_error) == (call.tool_calls[0].id, True)


async def test_whole_turns_go_and_the_reasoning_goes_with_them(runs):
    for number in range(8):
        await say(runs, f"pack={number}")
    stored = await conversation(runs)
    kinds = [message.WhichOneof("kind") for message in stored.messages]
    turns = len(kinds) // 4
    assert 1 < turns < 8
    assert kinds == ["user", "assistant", "tool_result", "assistant"] * turns
    assert [m.user.text for m in stored.messages[::4]] == [f"pack={n}" for n in range(8 - turns, 8)]
    assert stored.ByteSize() <= 2000
    assert {message.assistant.provider_state for message in stored.messages} == {""}


async def test_deleting_a_conversation_deletes_its_runs(runs, errors_logged):
    other = await runs.start("pack", conversation_id="d")
    run_id = (await say(runs, "pack")).run_id
    for _ in range(2):
        await runs.call("DeleteConversation", conversation_id="c")
    assert not (await conversation(runs)).messages
    with pytest.raises(errors.RunNotFound):
        await runs.get(run_id)
    assert await runs.answer(other) == "Done: pack-1"
    assert errors_logged() == []


@pytest.mark.parametrize("method", ["GetConversation", "DeleteConversation"])
async def test_conversation_needs_a_name(runs, method):
    with pytest.raises(errors.InvalidRequest, match="conversation_id"):
        await runs.call(method)
