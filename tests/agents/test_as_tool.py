import asyncio
import itertools
import json

import pytest
from pydantic import BaseModel

from tests.support import bodies, events_of, eventually
from toolwire import Agent, App, Inject, Principal, StartupError, tool
from toolwire.models import AssistantMessage, Model, ModelError, ModelReply, Usage
from toolwire.testing import ScriptedModel, TestClient, ToolCall
from toolwire_client import AgentNotFound, Overloaded, PermissionDenied, v1

ASK = ToolCall("expert", '{"input": "Who am I?"}')


@tool(description="d")
async def whoami(principal: Principal) -> str:
    return principal.subject


def costing(*calls, text=""):
    return ModelReply(message=AssistantMessage(text, calls), usage=Usage(7, 3))


def team(inner, outer=(ASK, "Done."), tools=(whoami,), **options):
    expert = Agent("expert", "", ScriptedModel(inner), tools, description="Knows.", **options)
    return App("test", agents=[Agent("agent", "", ScriptedModel(outer), [expert.as_tool()])])


async def test_inner_run_nests_in_the_call_and_adds_its_usage(spans):
    def name_it(request):
        return costing(text=json.loads(request.messages[-1].content)["result"])

    app = team([costing(ToolCall("whoami")), name_it], [costing(ASK), costing(text="Done.")])
    async with TestClient(app, principal=Principal("ada")) as client:
        events = await events_of(client)
    assert [c.output_json for c in bodies(events, "tool_call_completed")] == ['{"result":"ada"}']
    assert [p.message for p in bodies(events, "tool_call_progress")] == [
        "expert is calling whoami."
    ]
    assert [turn.turn for turn in bodies(events, "turn_started")] == [1, 2]
    assert events[-1].run_completed.usage == v1.Usage(input_tokens=28, output_tokens=12)
    names = ["invoke_agent agent", "execute_tool expert", "invoke_agent expert", "execute_tool who"]
    for parent, child in itertools.pairwise(spans(name)[0] for name in names):
        assert child.parent.span_id == parent.context.span_id


async def test_it_is_a_tool_like_any_other_with_the_agents_output_and_scopes():
    class Verdict(BaseModel):
        is_fine: bool

    app = team(['{"isFine": true}'], output=Verdict, scopes=["experts"])
    async with TestClient(app, principal=Principal("ada", scopes=["experts"])) as client:
        assert await client.invoke("expert", {"input": "Is it?"}) == {"is_fine": True}
        assert (await client.get_tool("expert")).description == "Knows."
        with pytest.raises(AgentNotFound):
            await events_of(client, "expert")
    async with TestClient(app) as client:
        with pytest.raises(PermissionDenied):
            await client.invoke("expert", {"input": "Is it?"})


@pytest.mark.parametrize(
    ("limits", "reason", "inner_turns"),
    [
        ({"max_turns": 4}, "MAX_TURNS", 3),
        ({"max_tool_calls": 3}, "MAX_TOOL_CALLS", 3),
        ({"max_total_tokens": 25}, "MAX_TOTAL_TOKENS", 2),
    ],
)
async def test_outer_limits_bind_the_inner_run(serve, limits, reason, inner_turns):
    app = team([costing(ToolCall("whoami"))] * 30, [costing(ASK), ASK])
    events = await events_of(await serve(app), limits=v1.RunLimits(**limits))
    assert bodies(events, "tool_call_failed")[0].error.reason == reason
    assert events[-1].run_failed.error.reason == reason
    assert events[-1].run_failed.usage.output_tokens == 3 * (1 + inner_turns)


@pytest.mark.parametrize(
    ("inner", "reason"), [([ToolCall("whoami")], "MAX_TURNS"), ([ModelError("No.", "NO")], "NO")]
)
async def test_inner_failure_is_a_failed_call_and_the_outer_run_goes_on(serve, inner, reason):
    events = await events_of(await serve(team(inner, max_turns=1)))
    (failed,) = bodies(events, "tool_call_failed")
    assert (failed.error.code, failed.error.reason) == ("ToolExecutionFailed", reason)
    assert events[-1].run_completed.text == "Done."


async def test_caller_that_leaves_cancels_the_inner_runs_tools(serve, spans, errors_logged):
    state = []

    @tool(description="d")
    async def hang() -> None:
        state.append("started")
        try:
            await asyncio.Event().wait()
        finally:
            state.append("cancelled")

    client = await serve(team([ToolCall("hang")], tools=[hang]))
    async with client.run("agent", "Go.") as run:
        await anext(run)
        await eventually(lambda: state)
    await eventually(lambda: state == ["started", "cancelled"])
    await eventually(lambda: len(spans("invoke_agent")) == 2)
    assert errors_logged() == []


async def test_agent_that_asks_itself_stops_at_the_outermost_limit(serve):
    model, tools = ScriptedModel([ASK] * 99), []
    expert = Agent("expert", "", model, tools, max_turns=5)
    tools.append(expert.as_tool())
    events = await events_of(await serve(App("test", agents=[expert])), "expert")
    assert events[-1].run_failed.error.reason == "MAX_TURNS"
    assert len(model.requests) == 5


def test_inner_agent_and_its_tools_are_checked_at_start_up():
    @tool(description="d")
    async def needy(number: Inject[complex]) -> None: ...

    inner = Agent("inner", "", "nowhere/model", [needy])
    middle = Agent("middle", "", ScriptedModel([]), [inner.as_tool()])
    with pytest.raises(StartupError) as raised:
        App("test", tools=[middle.as_tool(), middle.as_tool()]).check()
    first, second = raised.value.problems
    assert "'inner'" in first
    assert "needy needs complex" in second


class Crowd(Model):
    """Answers when it is let go, and counts the runs that are inside it at once."""

    def __init__(self):
        self.inside = self.most = 0
        self.released = asyncio.Event()

    async def respond(self, request, on_text):
        self.inside += 1
        self.most = max(self.most, self.inside)
        await self.released.wait()
        await asyncio.sleep(0)
        self.inside -= 1
        return ModelReply(message=AssistantMessage("Known."))


async def test_direct_calls_count_against_the_limit_on_runs(serve):
    crowd = Crowd()
    client = await serve(Agent("expert", "", crowd).as_tool(), max_concurrent_runs=2)
    calls = [asyncio.create_task(client.invoke("expert", {"input": "Go."})) for _ in range(50)]
    await eventually(lambda: sum(call.done() for call in calls) == 48)
    crowd.released.set()
    outcomes = await asyncio.gather(*calls, return_exceptions=True)
    assert outcomes.count({"result": "Known."}) == crowd.most == 2
    refusals = {(each.code, each.reason) for each in outcomes if isinstance(each, Exception)}
    assert refusals == {("Overloaded", "TOO_MANY_RUNS")}
    assert await client.invoke("expert", {"input": "Go."}) == {"result": "Known."}


@pytest.mark.parametrize("limit", [1, 3])
async def test_inner_agents_keep_within_the_limit_and_all_get_their_turn(serve, limit):
    crowd = Crowd()
    expert = Agent("expert", "", crowd).as_tool()
    asking = ScriptedModel([[ASK] * 8, "Asked."])
    middle = Agent("middle", "", asking, [expert]).as_tool()
    model = ScriptedModel([ToolCall("middle", '{"input": "Go."}'), "Done."])
    app = App("test", agents=[Agent("agent", "", model, [middle])])
    client = await serve(app, max_concurrent_runs=limit)
    running = asyncio.create_task(events_of(client))
    await eventually(lambda: crowd.inside == limit)
    with pytest.raises(Overloaded):
        await events_of(client)
    crowd.released.set()
    events = await running
    assert bodies(events, "tool_call_completed")[0].output_json == '{"result":"Asked."}'
    assert [m.content for m in asking.requests[1].messages[2:]] == ['{"result":"Known."}'] * 8
    assert crowd.most == limit


async def test_inner_agent_that_waits_takes_the_next_place_to_come_free(serve, spans):
    crowd, other = Crowd(), Crowd()
    expert = Agent("expert", "", crowd).as_tool()
    agent = Agent("agent", "", ScriptedModel([[ASK] * 3, "Done."]), [expert])
    client = await serve(App("t", agents=[agent, Agent("other", "", other)]), max_concurrent_runs=2)
    runs = asyncio.gather(events_of(client, "other"))
    await eventually(lambda: other.inside)
    runs = asyncio.gather(runs, events_of(client))
    await eventually(lambda: crowd.inside)
    other.released.set()
    await eventually(lambda: crowd.inside == 2)
    crowd.released.set()
    await runs
    assert (crowd.most, len(spans("invoke_agent expert"))) == (2, 3)


async def test_inner_agents_of_durable_runs_keep_within_the_limit(serve, tmp_path, spans):
    crowd = Crowd()

    def ask_once(request):
        return ASK if len(request.messages) == 1 else request.messages[-1].content

    expert = Agent("expert", "", crowd).as_tool()
    app = App("t", agents=[Agent("agent", "", ScriptedModel([ask_once] * 8), [expert])])
    client = await serve(app, max_concurrent_runs=2, database=f"sqlite:///{tmp_path}/runs.db")
    runs = [await client.start_run("agent", "Go.") for _ in range(4)]
    await eventually(lambda: len(spans("chat")) == 4 and crowd.inside == 2)
    crowd.released.set()
    for run in runs:
        async with client.watch_run(run.run_id) as events:
            assert (await events.result()).text == '{"result":"Known."}'
    assert crowd.most == 2
