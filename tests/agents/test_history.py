import pytest

from tests.support import bodies, events_of
from toolwire import Agent, App, tool
from toolwire.testing import ScriptedModel, ToolCall
from toolwire_client import InvalidRequest, v1

USER = v1.Message(user={"text": "Hi"})


def asks(*ids, state=""):
    calls = [{"id": id, "name": "lookup"} for id in ids]
    return v1.Message(assistant={"tool_calls": calls, "provider_state": state})


def answers(id):
    return v1.Message(tool_result={"tool_call_id": id, "content": "{}"})


@pytest.mark.parametrize(
    ("history", "field"),
    [
        ([USER, v1.Message()], "history[1]"),
        ([USER] * 40_001, "history"),
        ([USER, asks(*"a" * 40_000)], "history"),
        ([v1.Message(user={"text": " "})], "history[0].user.text"),
        ([USER, answers("a")], "history[1].tool_result.tool_call_id"),
        ([USER, asks("a"), answers("a"), answers("a")], "history[3].tool_result.tool_call_id"),
        ([USER, asks("a", "b"), answers("a")], "history[1].assistant.tool_calls[1]"),
        ([USER, asks("a"), USER, answers("a")], "history[1].assistant.tool_calls[0]"),
        ([USER, asks("a", "a")], "history[1].assistant.tool_calls[1].id"),
        ([USER, asks("")], "history[1].assistant.tool_calls[0].id"),
        ([USER, asks(state='{"toolwire":1,"pro')], "history[1].assistant.provider_state"),
        ([USER, asks(state='{"toolwire":2}')], "history[1].assistant.provider_state"),
    ],
)
async def test_malformed_history_is_refused_with_its_position(serve, history, field):
    model = ScriptedModel(["Unreached."])
    client = await serve(App("test", agents=[Agent("agent", "", model)]))
    with pytest.raises(InvalidRequest) as raised:
        await events_of(client, history=history)
    assert [violation.field for violation in raised.value.violations] == [field]
    assert model.requests == []


async def test_results_may_come_in_any_order_and_a_later_turn_may_reuse_an_id(serve):
    history = [USER, asks("a", "b"), answers("b"), answers("a"), asks("a"), answers("a")]
    client = await serve(App("test", agents=[Agent("agent", "", ScriptedModel(["Fine."]))]))
    assert (await events_of(client, history=history))[-1].run_completed.text == "Fine."


async def test_large_result_is_cut_for_the_model_and_whole_in_its_event(serve):
    @tool(description="d")
    async def big() -> str:
        return "東" * 50_000

    model = ScriptedModel([ToolCall("big"), "Done."])
    events = await events_of(await serve(App("test", agents=[Agent("agent", "", model, [big])])))
    assert bodies(events, "tool_call_completed")[0].output_json.count("東") == 50_000
    shown = model.requests[1].messages[-1].content
    assert 99_000 < len(shown.encode()) <= 100_000
    assert shown.endswith("東\n[Truncated: the whole result is 150,013 bytes. Ask for less.]")
    assert events[-1].run_completed.messages[2].tool_result.content == shown
