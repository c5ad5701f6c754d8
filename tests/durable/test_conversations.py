import asyncio

import pytest

from tests.support import eventually
from toolwire.models import AssistantMessage
from toolwire_client import errors, v1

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


async def test_all_is_kept_and_the_model_gets_the_newest_exchanges_and_is_told(runs):
    added = []
    for number in range(12):
        events = await runs.ended(await runs.start(f"pack={number}", conversation_id="c"))
        added += events[-1].run_completed.messages
    assert await runs.messages() == added
    assert {m.assistant.provider_state for m in added[1::2]} == {"reasoning"}

    omitted, sent = events[0].run_started.omitted_messages, runs.model.requests[-1].messages[:-3]
    assert 0 < omitted < 44
    assert omitted + len(sent) == 44
    note, first = sent[0].text.splitlines()
    assert f"first {omitted} messages of this conversation are left out" in note
    assert [first, *(m.text for m in sent[4::4])] == [f"pack={n}" for n in range(omitted // 4, 11)]
    assert {message.provider_state for message in sent[1::2]} == {""}


async def test_exchange_larger_than_a_page_is_read_back_whole_beside_a_large_active_run(runs):
    largest = v1.File(data=b"\xfe" * (4 * 1024 * 1024 - 700), media_type="image/png")
    asked = {"context_json": '{"customer": "G", "token": "t"}', "conversation_id": "c"}
    plan = "scan=2000000 scan=2000001"
    await runs.answer(await runs.start(plan, "desk", files=[largest], **asked))
    await runs.answer(await runs.start("#" + "x" * 1_500_000, conversation_id="c"))
    waiting = await runs.start("refund=" + "x" * 1_600_000, conversation_id="c")
    await runs.until(waiting, "tool_call_waiting")

    pages, messages = await runs.pages(), await runs.messages()
    assert [page.active_run.run_id for page in pages] == [waiting] + [""] * (len(pages) - 1)
    assert all(page.ByteSize() <= 3_000_000 or len(page.messages) == 1 for page in pages)
    assert messages[0].user == v1.UserMessage(text=plan, files=[largest])
    assert [len(f.data) for m in messages for f in m.tool_result.files] == [2_000_000, 2_000_001]
    assert [m.assistant.provider_state for m in messages[1::2]] == ["reasoning"] * 4

    with pytest.raises(errors.InvalidRequest, match="In a conversation"):
        await runs.start("#" + "x" * 500, conversation_id="d", files=[largest])


async def test_page_token_must_be_one_that_was_given(runs):
    with pytest.raises(errors.InvalidRequest, match="page_token"):
        await runs.call("GetConversation", conversation_id="c", page_token="older")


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
