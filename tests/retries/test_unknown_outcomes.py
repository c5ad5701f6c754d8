"""A run does not repeat a call that may have taken effect, and says which calls never began."""

import asyncio
import json
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from uuid import UUID, uuid4

import httpx
import pytest
from pydantic import BaseModel, Field

from tests.support import bodies, events_of, eventually, kinds
from toolwire import Agent, App, Inject, ToolError, tool
from toolwire.errors import Code, Failure
from toolwire.models import AssistantMessage, ModelError, ToolResult, UserMessage
from toolwire.testing import ScriptedModel, TestClient, ToolCall
from toolwire_client import v1

PAY = ToolCall("pay", '{"cents": 5}')
RESPELT = ToolCall("Pay", '{ "currency": "EUR", "Cents": "5" }')
GATE = ToolCall("gate")
REFUSED = "EARLIER_OUTCOME_UNKNOWN"
WARNING = "may have taken effect"


def ask(text="Pay."):
    return ToolCall("helper", json.dumps({"input": text}))


def playing(*turns):
    """Goes by the request, so that it keeps its place across a restart."""

    def turn(request):
        start = max(i for i, m in enumerate(request.messages) if isinstance(m, UserMessage))
        done = sum(isinstance(m, AssistantMessage) for m in request.messages[start:])
        return turns[done] if done < len(turns) else "Done."

    return ScriptedModel([turn] * 50)


class Bank:
    """`pay` never answers the first time."""

    def __init__(self, *turns, inner=(PAY,), helper_timeout=30, **options):
        self.paid = []

        @tool(description="d", **{"timeout": 0.05} | options)
        async def pay(cents: int, currency: str = "EUR") -> str:
            self.paid.append(cents)
            if len(self.paid) == 1:
                await self.first_answer()
            return "paid"

        @tool(description="d", requires_approval=True)
        async def gate() -> None:
            pass

        helper = Agent("helper", "", playing(*inner), [pay], timeout=helper_timeout)
        self.model = playing(*turns)
        agent = Agent("agent", "", self.model, [pay, gate, helper.as_tool()])
        self.app = App("test", agents=[agent])

    async def first_answer(self):
        await asyncio.Event().wait()


def results_in(model):
    return [m.content for m in model.requests[-1].messages if isinstance(m, ToolResult)]


def outcomes(model):
    """What the model was told of each call: a failure's reason or code, or the result."""
    results = map(json.loads, results_in(model))
    return [
        each["error"].get("reason", each["error"]["code"]) if "error" in each else each["result"]
        for each in results
    ]


async def watch(client, run_id, until=None, approve=False):
    events = []
    async with client.watch_run(run_id) as stream:
        async for event in stream:
            events.append(event)
            if until and event.HasField(until):
                break
            if approve and event.HasField("tool_call_waiting"):
                await client.approve_call(run_id, event.tool_call_waiting.call_id)
    return events


def effects(events):
    failures = [*bodies(events, "tool_call_failed"), *bodies(events, "run_failed")]
    return [v1.Effect.Name(each.error.effect).removeprefix("EFFECT_") for each in failures]


@pytest.fixture(params=["live", "durable"])
def run(request, database):
    async def events(app):
        is_live = request.param == "live"
        needs_database = not is_live or "deduplicated" in request.node.name
        async with TestClient(app, database=database if needs_database else "") as client:
            if is_live:
                return await events_of(client)
            return await watch(client, (await client.start_run("agent", "Go.")).run_id)

    return events


async def test_repeat_does_not_run_however_it_is_spelt_or_reached(run):
    other = ToolCall("pay", '{"cents": 6}')
    bank = Bank([PAY, PAY], RESPELT, ask(), other, other)
    events = await run(bank.app)
    assert outcomes(bank.model) == ["ToolTimedOut", REFUSED, REFUSED, "Done.", "paid", "paid"]
    assert (bank.paid, effects(events)) == ([5, 6, 6], ["UNKNOWN", "NONE", "NONE"])
    assert [WARNING in each for each in results_in(bank.model)] == [True] * 3 + [False] * 3


@pytest.mark.parametrize("option", ["read_only", "idempotent"])
async def test_tool_that_is_safe_to_repeat_runs_again(option):
    async with TestClient((bank := Bank(PAY, PAY, **{option: True})).app) as client:
        await events_of(client)
    assert outcomes(bank.model) == ["ToolTimedOut", "paid"]


@pytest.mark.parametrize(
    ("error", "second"),
    [
        (ToolError("No funds."), "paid"),
        (Failure(Code.TOOL_OUTCOME_UNKNOWN, "The MCP server was lost."), REFUSED),
    ],
)
async def test_middleware_that_rewords_an_error_leaves_its_effect(error, second):
    async def fail():
        raise error

    async def reword(call, call_next):
        try:
            return await call_next()
        except Exception:
            raise ToolError("Sorry.", reason="SORRY") from None

    bank = Bank([PAY, PAY], timeout=30)
    bank.first_answer = fail
    async with TestClient(App("test", agents=bank.app.agents, middleware=[reword])) as client:
        await events_of(client)
    assert outcomes(bank.model) == ["SORRY", second]


async def test_default_that_differs_each_time_hides_no_repeat_after_a_failed_commit():
    class Payment(BaseModel):
        cents: int
        id: UUID = Field(default_factory=uuid4)

    class Transaction: ...

    async def begin() -> AsyncIterator[Transaction]:
        yield Transaction()
        raise ToolError("The commit failed.", reason="COMMIT")

    @tool(description="d")
    async def pay(input: Payment, transaction: Inject[Transaction]) -> None:
        pass

    model = playing(PAY, ToolCall("pay", '{"Cents": 5.0}'))
    app = App("test", agents=[Agent("agent", "", model, [pay])])
    app.provide(begin)
    async with TestClient(app) as client:
        await events_of(client)
    assert outcomes(model) == ["COMMIT", REFUSED]


async def test_inner_agent_that_fails_passes_on_that_an_outcome_is_unknown(run):
    bank = Bank(ask(), PAY, inner=[PAY, ModelError("Down.", "DOWN")])
    assert effects(await run(bank.app)) == ["UNKNOWN", "NONE"]
    assert (outcomes(bank.model), bank.paid) == (["DOWN", REFUSED], [5])


async def test_success_inside_an_agent_that_timed_out_is_not_repeated():
    other = ToolCall("pay", '{"cents": 6}')
    bank = Bank(ask(), PAY, inner=[PAY, other], helper_timeout=1, timeout=30)

    async def at_once():
        pass

    async def hang_on_the_other(call, call_next):
        if getattr(call.input, "cents", 0) == 6:
            await asyncio.Event().wait()
        return await call_next()

    bank.first_answer = at_once
    app = App("test", agents=bank.app.agents, middleware=[hang_on_the_other])
    async with TestClient(app) as client:
        await events_of(client)
    assert (outcomes(bank.model)[1], bank.paid) == (REFUSED, [5])


async def test_deduplicated_repeat_gets_the_timeout_of_a_call_that_was_stopped(run):
    bank = Bank(PAY, RESPELT, deduplicate=True)
    assert effects(await run(bank.app)) == ["UNKNOWN", "UNKNOWN"]
    assert (outcomes(bank.model), bank.paid) == (["ToolTimedOut"] * 2, [5])


@pytest.mark.parametrize(("rolls_back", "second"), [(False, "receipt"), (True, "ToolTimedOut")])
async def test_deduplicated_repeat_gets_a_late_success_that_stands(run, rolls_back, second):
    paid, may_answer = [], threading.Event()

    class Session: ...

    async def transaction() -> AsyncIterator[Session]:
        yield Session()

    @tool(description="d", timeout=0.2, deduplicate=True)
    def pay(cents: int, session: Inject[Session]) -> str:
        paid.append(cents)
        may_answer.wait(30)
        return "receipt"

    model = ScriptedModel([PAY, lambda _: may_answer.set() or PAY, "Done."])
    app = App("test", agents=[Agent("agent", "", model, [pay])])
    app.provide(transaction if rolls_back else Session)
    await run(app)
    assert (outcomes(model), paid) == (["ToolTimedOut", second], [5])


async def test_deduplicated_call_that_outlasts_its_inner_agent_answers_the_repeat(database):
    bank = Bank(ask(), RESPELT, helper_timeout=1, timeout=30, deduplicate=True)
    bank.first_answer = lambda: eventually(lambda: len(bank.model.requests) > 1)
    async with TestClient(bank.app, database=database) as client:
        await events_of(client)
    assert (outcomes(bank.model)[1], bank.paid) == ("paid", [5])


async def test_nobody_is_asked_to_approve_a_call_that_will_be_refused(database):
    bank = Bank([PAY, PAY], PAY, requires_approval=True)
    async with TestClient(bank.app, database=database) as client:
        events = await watch(client, (await client.start_run("agent", "Go.")).run_id, approve=True)
    assert outcomes(bank.model) == ["ToolTimedOut", REFUSED, REFUSED]
    assert kinds(events).count("tool_call_waiting") == 1


async def test_client_may_have_made_a_call_whose_wait_expired(serve, database):
    model = playing(ToolCall("send", '{"n": 5}'), ToolCall("send", '{"n":5.0}'))
    app = App("test", agents=[Agent("agent", "", model)])
    client = await serve(app, database=database, wait_timeout=0.1)
    started = await client.start_run("agent", "Go.", client_tools=[v1.ClientTool(name="send")])
    assert effects(await watch(client, started.run_id)) == ["UNKNOWN", "NONE"]
    assert outcomes(model) == ["WAIT_EXPIRED", REFUSED]


@pytest.fixture
def server(serve, database):
    """Leaving the block stops the server at once, as a crash would."""

    @asynccontextmanager
    async def serving(bank):
        client = await serve(bank.app, database=database, shutdown_grace=0)
        yield client
        await client.server.__aexit__()

    return serving


@pytest.mark.parametrize("first", [PAY, ask()], ids=["own", "inner"])
async def test_replay_remembers_an_unknown_outcome(server, first):
    bank = Bank(first, GATE, RESPELT, ask("Again."))
    async with server(bank) as client:
        run_id = (await client.start_run("agent", "Go.")).run_id
        await watch(client, run_id, until="tool_call_waiting")
    async with server(bank) as client:
        await watch(client, run_id, approve=True)
    assert (outcomes(bank.model)[2:], bank.paid) == ([REFUSED, "Done."], [5])


@pytest.mark.parametrize("first", [[PAY, PAY], [ask()]], ids=["own", "inner"])
async def test_call_that_a_crash_interrupted_is_not_repeated(server, first):
    bank = Bank(first, RESPELT, ask("Again."), timeout=30)
    async with server(bank) as client:
        run_id = (await client.start_run("agent", "Go.")).run_id
        await eventually(lambda: bank.paid)
    async with server(bank) as client:
        await watch(client, run_id)
    assert outcomes(bank.model) == ["ToolOutcomeUnknown", *[REFUSED] * len(first), "Done."]
    assert bank.paid == [5]


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ([GATE, GATE], ["NONE", "NONE", "NONE"]),
        ([GATE, PAY, ToolCall("pay", '{"cents": 6}')], ["NONE", "NONE", "UNKNOWN", "UNKNOWN"]),
    ],
)
async def test_cancelled_run_tells_which_calls_began(database, calls, expected):
    bank = Bank(calls, timeout=30, max_concurrency=1)
    async with TestClient(bank.app, database=database) as client:
        run_id = (await client.start_run("agent", "Go.", conversation_id="c")).run_id
        await watch(client, run_id, until="tool_call_waiting")
        await eventually(lambda: bank.paid or PAY not in calls)
        await client.cancel_run(run_id)
        *of_calls, of_run = effects(await watch(client, run_id))
        assert [*sorted(of_calls), of_run] == expected

        count = len(bank.model.requests)
        await client.start_run("agent", "And now?", conversation_id="c")
        await eventually(lambda: len(bank.model.requests) > count)
    assert [WARNING in each for each in results_in(bank.model)] == [c is PAY for c in calls]


async def test_live_run_that_ends_tells_which_calls_began():
    bank = Bank([PAY, ToolCall("pay", '{"cents": 6}')], timeout=30, max_concurrency=1)
    [agent] = bank.app.agents
    hasty = Agent("agent", "", bank.model, agent.tools[:1], timeout=1)
    async with TestClient(App("test", agents=[hasty])) as client:
        events = await events_of(client)
    assert effects(events) == ["UNKNOWN", "NONE", "UNKNOWN"]
    results = [message.tool_result.content for message in events[-1].run_failed.messages[-2:]]
    assert [WARNING in each for each in results] == [True, False]


async def test_run_whose_calls_were_all_refused_had_no_effect(run):
    bank = Bank(ToolCall("pay"), ModelError("Down."))
    assert effects(await run(bank.app)) == ["NONE", "NONE"]


@pytest.mark.parametrize(
    ("error", "paid"), [(TimeoutError(), [5]), (httpx.ReadTimeout(""), [5]), (KeyError(), [5, 5])]
)
async def test_timeout_of_the_tools_own_request_is_an_unknown_outcome(run, error, paid):
    async def fail():
        raise error

    bank = Bank(PAY, RESPELT, timeout=30)
    bank.first_answer = fail
    await run(bank.app)
    assert bank.paid == paid
    assert (WARNING in results_in(bank.model)[0]) == (paid == [5])
