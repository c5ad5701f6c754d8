import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress

import pytest
from opentelemetry import trace
from pydantic import BaseModel, Field

from tests.support import bodies, events_of, eventually, problems_of
from toolwire import Agent, App, CallNext, Inject, Invocation, Principal, ToolError, tool
from toolwire.testing import ScriptedModel, TestClient, ToolCall
from toolwire_client import (
    PermissionDenied,
    ToolApprovalRequired,
    ToolExecutionFailed,
    ToolInputInvalid,
    ToolTimedOut,
)


class Order(BaseModel):
    items: list[str]


class Receipt(BaseModel):
    count: int = Field(ge=0)
    note: str = ""


class Transaction(list):
    pass


class Shop:
    """An app with one tool, `buy`, which fails for as many calls as `failures` says."""

    def __init__(self, *middleware, failures=0, agent_middleware=(), **options):
        self.log = []

        async def begin() -> AsyncIterator[Transaction]:
            try:
                yield (transaction := Transaction())
            except BaseException:
                self.log.append(("rollback", *transaction))
                raise
            self.log.append(("commit", *transaction))

        @tool(**options)
        async def buy(order: Order, transaction: Inject[Transaction]) -> Receipt:
            """Buys."""
            transaction.append(order.items.pop())
            self.log.append("buy")
            if self.log.count("buy") <= failures:
                raise ToolError("Sold out.", reason="SOLD_OUT")
            return Receipt(count=len(transaction))

        model = ScriptedModel([ToolCall("buy", '{"items": ["pen"]}'), "Done."])
        agent = Agent("agent", "", model, [buy], middleware=agent_middleware)
        self.app = App("shop", agents=[agent], middleware=middleware)
        self.app.provide(begin)

    async def buy(self, arguments='{"items": ["pen"]}', **options):
        async with TestClient(self.app) as client:
            return await client.invoke("buy", arguments, **options)


def signing(name):
    async def sign(call: Invocation, call_next: CallNext):
        output = await call_next()
        return output | {"note": output["note"] + name}

    return sign


def returning(output):
    async def replace(call, call_next):
        await call_next()
        return output

    return replace


async def test_first_is_outermost_and_an_agents_is_inside_the_apps():
    shop = Shop(signing("a"), signing("b"), agent_middleware=[signing("c"), signing("d")])
    assert (await shop.buy())["note"] == (await shop.buy(agent="agent"))["note"] == "dcba"
    async with TestClient(shop.app) as client:
        [completed] = bodies(await events_of(client), "tool_call_completed")
    assert completed.output_json == '{"count":1,"note":"dcba"}'


async def test_it_sees_the_call_and_shares_its_services_and_span(spans):
    seen = []

    async def look(call, call_next, transaction: Inject[Transaction], principal: Principal):
        transaction.append("audit")
        seen.extend([call.name, call.input, call.options.timeout, principal.subject])
        seen.extend([call.context.idempotency_key, trace.get_current_span().name])
        return await call_next()

    shop = Shop(look, timeout=5)
    await shop.buy('{"Items": ["pen"]}', idempotency_key="k")
    assert seen == ["buy", Order(items=["pen"]), 5, "anonymous", "k", "execute_tool buy"]
    assert shop.log == ["buy", ("commit", "audit", "pen")]


async def test_it_cannot_change_the_input():
    async def meddle(call, call_next):
        call.input.items[0] = "yacht"
        with pytest.raises(AttributeError):
            call.input = Order(items=["yacht"])
        return await call_next()

    await (shop := Shop(meddle)).buy()
    assert shop.log == ["buy", ("commit", "pen")]


@pytest.mark.parametrize(
    ("options", "arguments", "error"),
    [
        ({}, '{"items": 3}', ToolInputInvalid),
        ({"scopes": ["admin"]}, '{"items": []}', PermissionDenied),
        ({"requires_approval": True}, '{"items": []}', ToolApprovalRequired),
    ],
)
async def test_call_that_is_refused_never_reaches_it(options, arguments, error):
    async def answer(call, call_next):
        return {"count": 0, "note": ""}

    with pytest.raises(error):
        await Shop(answer, **options).buy(arguments)


async def test_it_can_refuse_or_answer_in_the_tools_place():
    async def gate(call, call_next):
        if call.input.items:
            raise ToolError("Not allowed.", status="PERMISSION_DENIED")
        return {"count": 0, "note": "cached"}

    shop = Shop(gate)
    assert await shop.buy('{"items": []}') == {"count": 0, "note": "cached"}
    with pytest.raises(ToolExecutionFailed, match="Not allowed"):
        await shop.buy()
    assert shop.log == []


@pytest.mark.parametrize(
    ("output", "words"),
    [
        (None, "must return a JSON object"),
        ([1], "must return a JSON object"),
        (Receipt(count=1), "must return a JSON object"),
        ({"count": float("nan"), "note": ""}, "must return a JSON object"),
        ({"note": "s3cret"}, "count: Field required"),
        ({"count": "s3cret", "note": ""}, "count: Expected integer"),
        ({"count": -1, "note": "s3cret"}, 'Must satisfy {"minimum":0}'),
        ({"count": 1, "note": "\ud800"}, "must return a JSON object"),
    ],
)
async def test_output_that_does_not_fit_fails_and_rolls_back(output, words):
    shop = Shop(returning(output))
    with pytest.raises(ToolExecutionFailed) as failed:
        await shop.buy()
    assert (failed.value.reason, shop.log[-1]) == ("OUTPUT_INVALID", ("rollback", "pen"))
    assert words in failed.value.message
    assert "s3cret" not in failed.value.message


async def test_output_limit_is_for_what_it_returns(serve):
    @tool
    def dump(size: int) -> str:
        """Is long."""
        return "x" * size

    async def resize(call, call_next):
        return {"result": "x" * (2000 - len((await call_next())["result"]))}

    client = await serve(App("shop", tools=[dump], middleware=[resize]), max_output_bytes=1024)
    assert await client.invoke("dump", {"size": 1999}) == {"result": "x"}
    with pytest.raises(ToolExecutionFailed, match="the limit is 1,024"):
        await client.invoke("dump", {"size": 1})


async def fall_back(call, call_next):
    with suppress(ToolError):
        return await call_next()
    return {"count": 0, "note": "fallback"}


async def retry(call, call_next):
    with suppress(ToolError):
        return await call_next()
    return await call_next()


async def test_failure_that_it_hides_still_rolls_back():
    shop = Shop(fall_back, failures=1)
    assert await shop.buy() == {"count": 0, "note": "fallback"}
    assert shop.log == ["buy", ("rollback", "pen")]


async def test_its_own_failure_rolls_back_and_is_hidden(errors_logged):
    async def broken(call, call_next):
        return (await call_next())["s3cret"]

    shop = Shop(broken)
    with pytest.raises(ToolExecutionFailed, match="failed unexpectedly") as failed:
        await shop.buy()
    assert "s3cret" not in failed.value.message
    assert (shop.log, len(errors_logged())) == (["buy", ("rollback", "pen")], 1)


@pytest.mark.parametrize("option", ["read_only", "idempotent"])
async def test_second_try_has_new_services_and_the_input_as_sent(option):
    shop = Shop(retry, failures=1, **{option: True})
    assert (await shop.buy())["count"] == 1
    assert shop.log == ["buy", ("rollback", "pen"), "buy", ("commit", "pen")]


@pytest.mark.parametrize("inner", [[], [signing("a")]])
async def test_second_try_is_refused_unless_the_tool_is_safe_to_repeat(inner, caplog):
    shop = Shop(retry, *inner, failures=1)
    with pytest.raises(ToolExecutionFailed, match="failed unexpectedly"):
        await shop.buy()
    assert shop.log == ["buy", ("rollback", "pen")]
    assert "call_next() was called twice, but buy is not read_only or idempotent" in caplog.text


async def test_it_runs_under_the_tools_timeout():
    async def stall(call, call_next):
        await call_next()
        await asyncio.Event().wait()

    shop = Shop(stall, timeout=0.05)
    with pytest.raises(ToolTimedOut):
        await shop.buy()
    assert shop.log == ["buy", ("rollback", "pen")]


async def test_tool_that_it_leaves_running_is_stopped(serve):
    log, kept = [], []

    @tool
    async def slow() -> str:
        """Never ends."""
        log.append("began")
        try:
            await asyncio.Event().wait()
        finally:
            log.append("stopped")

    async def leave(call, call_next):
        kept.extend([call_next, asyncio.create_task(call_next())])
        await eventually(lambda: log)
        return {"result": "early"}

    client = await serve(App("shop", tools=[tool(slow, read_only=True)], middleware=[leave]))
    assert await client.invoke("slow") == {"result": "early"}
    assert log == ["began", "stopped"]
    with pytest.raises(RuntimeError, match="after its middleware returned"):
        await kept[0]()


async def test_it_covers_an_inner_agent_and_that_agents_own_calls():
    names = []

    async def note(call, call_next):
        names.append(call.name)
        return await call_next()

    inner = Shop().app.agents[0]
    app = App("shop", tools=[inner.as_tool()], middleware=[note])
    app.provide_value(Transaction())
    async with TestClient(app) as client:
        assert await client.invoke("agent", {"input": "Go."}) == {"result": "Done."}
    assert names == ["agent", "buy"]


async def test_object_with_an_async_call_is_middleware():
    class Signer:
        async def __call__(self, call, call_next):
            return await signing("object")(call, call_next)

    assert (await Shop(Signer()).buy())["note"] == "object"


def blocking(call, call_next): ...


async def lone(call): ...


async def needy(call, call_next, order: Inject[Order]): ...


@pytest.mark.parametrize(
    ("middleware", "words"),
    [
        (blocking, "blocking is not an async function"),
        (lone, "lone lacks a parameter"),
        (Transaction, "Transaction is not an async function"),
        ("redact", "An instance of str is listed as middleware"),
        (needy, "needy needs Order, but nothing provides it"),
    ],
)
def test_mistake_is_named_at_start_up(middleware, words):
    for shop in (Shop(middleware), Shop(agent_middleware=[middleware])):
        [problem] = problems_of(shop.app)
        assert words in problem
