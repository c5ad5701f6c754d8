import asyncio
import contextvars
import functools
import itertools
import json
import threading
from collections.abc import AsyncGenerator, AsyncIterator, Generator, Iterable, Iterator
from decimal import Decimal
from typing import Any

import pytest
from pydantic import BaseModel

from tests.support import bodies, events_of, eventually, kinds, problems_of
from toolwire import Agent, App, Inject, Tool, ToolContext, ToolError, tool
from toolwire.testing import ScriptedModel, TestClient, ToolCall
from toolwire_client import Overloaded, ToolExecutionFailed, ToolTimedOut

both_kinds = pytest.mark.parametrize("kind", ["def", "async"])


async def read(client, name="rows", arguments=None):
    """The items of a stream, and then the error that ended it, if any."""
    seen = []
    try:
        async with client.stream_tool(name, arguments) as events:
            async for event in events:
                seen += [json.loads(item.output_json) for item in bodies([event], "item")]
    except (ToolExecutionFailed, ToolTimedOut) as error:
        seen.append(error)
    return seen


class Transaction:
    pass


class Table:
    """An app whose tool, `rows`, yields what `source()` does, inside a transaction."""

    def __init__(self, kind, source, *middleware, **options):
        self.log = []

        async def begin() -> AsyncIterator[Transaction]:
            try:
                yield Transaction()
            except BaseException:
                self.log.append("rollback")
                raise
            self.log.append("commit")

        def blocking(transaction: Inject[Transaction]) -> Iterator[int | str]:
            try:
                for item in source():
                    self.log.append(item)
                    yield item
            finally:
                self.log.append("closed")

        async def awaiting(transaction: Inject[Transaction]) -> AsyncIterator[int | str]:
            items = blocking(transaction)
            try:
                for item in items:
                    yield item
            finally:
                items.close()

        rows = tool(
            blocking if kind == "def" else awaiting, name="rows", description="d", **options
        )
        model = ScriptedModel([ToolCall("rows"), "Done."])
        self.app = App("test", agents=[Agent("agent", "", model, [rows])], middleware=middleware)
        self.app.provide(begin)

    async def ending(self):
        await eventually(lambda: self.log[-1] in ("commit", "rollback"))
        return self.log[-2:]


def passing(function):
    return functools.wraps(function)(lambda *args, **kwargs: function(*args, **kwargs))


def listing(function):
    return functools.wraps(function)(lambda *args, **kwargs: list(function(*args, **kwargs)))


def relaying(function):
    @functools.wraps(function)
    async def wrapper(**kwargs):
        for item in function(**kwargs):
            yield item

    return wrapper


def awaited(function):
    @functools.wraps(function)
    async def wrapper(**kwargs):
        items = function(**kwargs)
        return [item async for item in items] if hasattr(items, "__aiter__") else items

    return wrapper


def count(to: int, start: int = 0) -> Iterator[int]:
    yield from range(start, to)


async def count_async(to: int) -> AsyncGenerator[int, None]:
    for number in range(to):
        yield number


def count_iterable(to: int) -> Iterable[int]:
    yield from range(to)


def count_generator(to: int) -> "Generator[int, None, None]":
    yield from range(to)


def count_list(to: int) -> list[int]:
    yield from range(to)


def returns_iterator(to: int) -> Iterator[int]:
    return iter(range(to))


def returns_iterable(to: int) -> Iterable[int]:
    return range(to)


async def returns_or_none(to: int) -> Iterable[int] | None:
    return list(range(to)) or None


class Counter:
    def count(self, to: int) -> Iterable[int]:
        yield from range(to)

    async def __call__(self, to: int) -> AsyncIterator[int]:
        for number in range(to):
            yield number


class Limit(BaseModel):
    to: int


class CountTool(Tool[Limit, Iterator[int]]):
    def execute(self, input, context):
        yield from range(input.to)


class AsyncCountTool(Tool[Limit, AsyncIterator[int]]):
    async def execute(self, input, context):
        for number in range(input.to):
            yield number


def hosting(code):
    app = App("test", tools=[tool(code, name="rows", description="d")])
    app.provide(Counter)
    return TestClient(app)


@pytest.mark.parametrize(
    "code",
    [
        *(passing(count), passing(count_async), relaying(count_iterable), listing(count)),
        *(awaited(count), awaited(count_async), functools.partial(count, start=0)),
        *(count, count_async, count_iterable, count_generator, returns_iterator),
        *(listing(count_iterable), passing(count_generator), returns_iterable, returns_or_none),
        *(Counter().count, Counter.count, Counter(), CountTool, AsyncCountTool),
    ],
)
async def test_every_form_of_generator_streams_and_gathers(code):
    async with hosting(code) as client:
        assert await read(client, "rows", {"to": 3}) == [0, 1, 2]
        assert await client.invoke("rows", {"to": 3}) == {"items": [0, 1, 2]}
        assert await client.invoke("rows", {"to": 0}) == {"items": []}
        described = await client.get_tool("rows")
    assert described.streams
    items = json.loads(described.output_schema_json)["properties"]["items"]
    assert items == {"type": "array", "items": {"type": "integer"}}


async def test_generator_that_is_declared_and_made_a_list_is_one_output():
    async with hosting(listing(count_list)) as client:
        assert await client.invoke("rows", {"to": 2}) == {"result": [0, 1]}
        assert not (await client.get_tool("rows")).streams


@both_kinds
async def test_item_is_written_as_it_was_when_yielded_with_every_digit(kind):
    class Row(BaseModel):
        id: int
        price: Decimal = Decimal("0.10")

    def blocking() -> Iterator[Row]:
        yield (row := Row(id=2**53 + 1))
        row.id += 2
        yield row

    code = blocking if kind == "def" else relaying(blocking)
    async with hosting(code) as client, client.stream_tool("rows") as stream:
        *items, last = [event async for event in stream]
        whole = await client.invoke("rows")
    assert [event.item.output_json for event in items] == [
        '{"id":9007199254740993,"price":"0.10"}',
        '{"id":9007199254740995,"price":"0.10"}',
    ]
    assert whole == {"items": [json.loads(event.item.output_json) for event in items]}
    assert last.completed.output_json == '{"items":[]}'
    assert last.call_id == items[0].call_id != ""


@both_kinds
async def test_batch_and_model_get_all_the_items(kind):
    async with TestClient(Table(kind, lambda: [1, "a"]).app) as client:
        assert await client.invoke_batch([("rows", {})]) == [{"items": [1, "a"]}]
        [completed] = bodies(await events_of(client), "tool_call_completed")
    assert completed.output_json == '{"items":[1,"a"]}'


@both_kinds
async def test_limit_is_for_the_whole_or_on_a_stream_for_each_item(kind, serve):
    items = ["x" * 98]
    client = await serve((table := Table(kind, lambda: items)).app, max_output_bytes=112)
    assert await client.invoke("rows") == {"items": items}
    items = ["x" * 110, "x" * 110, "x" * 111]
    *sent, error = await read(client)
    assert (sent, error.reason) == (items[:2], "OUTPUT_TOO_LARGE")
    for items in (["x" * 99], itertools.count()):  # noqa: B007
        with pytest.raises(ToolExecutionFailed, match="over the limit of 112 bytes"):
            await client.invoke("rows")
        assert await table.ending() == ["closed", "rollback"]


@both_kinds
@pytest.mark.parametrize(("taken", "ending"), [(1, "rollback"), (2, "rollback"), (3, "commit")])
async def test_generator_waits_for_its_reader_and_commits_only_after_its_last_item(
    kind, taken, ending
):
    table = Table(kind, lambda: [0, 1])
    async with TestClient(table.app) as client:
        async with client.stream_tool("rows") as events:
            for _ in range(taken):
                await anext(events)
            await client.list_tools()
        await table.ending()
    assert table.log == [*[0, 1][:taken], "closed", ending]


@both_kinds
async def test_leaving_a_real_channel_closes_the_generator(kind, serve, errors_logged):
    table = Table(kind, itertools.count)
    async with (await serve(table.app)).stream_tool("rows") as events:
        await anext(events)
    assert await table.ending() == ["closed", "rollback"]
    assert errors_logged() == []


@both_kinds
async def test_timeout_frees_the_place_of_a_reader_that_does_not_read(kind):
    table = Table(kind, itertools.count, timeout=0.5, max_concurrency=1)
    async with TestClient(table.app) as client, client.stream_tool("rows") as idle:
        await anext(idle)
        assert await table.ending() == ["closed", "rollback"]
        with pytest.raises(ToolTimedOut):
            await anext(idle)
        async with client.stream_tool("rows") as events:
            assert (await anext(events)).item.output_json == "0"
            with pytest.raises(Overloaded):
                await client.invoke("rows")


def failing():
    yield from (0, 1)
    raise ToolError("Gone.", reason="GONE")


@both_kinds
@pytest.mark.parametrize(
    ("source", "reason"), [(failing, "GONE"), (lambda: [0, 1, None], "TOOL_EXECUTION_FAILED")]
)
async def test_items_come_before_the_failure(kind, source, reason, serve):
    table = Table(kind, source)
    *items, error = await read(await serve(table.app))
    assert (items, error.reason) == ([0, 1], reason)
    assert await table.ending() == ["closed", "rollback"]


async def test_blocking_generator_keeps_one_thread_and_one_context():
    variable, threads = contextvars.ContextVar("variable"), []

    def connect() -> Iterator[Transaction]:
        threads.append(threading.get_ident())
        yield Transaction()

    @tool(description="d")
    def rows(transaction: Inject[Transaction]) -> Iterator[str]:
        token = variable.set("kept")
        try:
            while True:
                threads.append(threading.get_ident())
                yield variable.get()
        finally:
            variable.reset(token)
            threads.append(threading.get_ident())

    app = App("test", tools=[rows])
    app.provide(connect)
    async with TestClient(app) as client, client.stream_tool("rows") as events:
        assert [(await anext(events)).item.output_json for _ in range(2)] == ['"kept"'] * 2
    assert threads == [threads[0]] * 4
    assert threads[0] != threading.get_ident()


async def test_generator_that_never_awaits_lets_other_work_go_on():
    turned = asyncio.Event()

    async def rows() -> AsyncIterator[int]:
        asyncio.get_running_loop().call_soon(turned.set)
        while not turned.is_set():
            yield 1

    async with hosting(rows) as client:
        assert set((await client.invoke("rows"))["items"]) == {1}


@both_kinds
async def test_reader_that_is_behind_gets_the_latest_progress(kind):
    done = threading.Event()

    def blocking(context: ToolContext) -> str:
        for step in range(1001):
            context.report_progress(f"Step {step}", step / 1000 if step else None)
        done.set()
        return "done"

    async def awaiting(context: ToolContext) -> str:
        return blocking(context)

    code = blocking if kind == "def" else awaiting
    async with hosting(code) as client, client.stream_tool("rows") as stream:
        events = [await anext(stream)]
        await eventually(done.is_set)
        await client.list_tools()
        events += [event async for event in stream]
    assert not events[0].progress.HasField("fraction")
    assert len(events) < 40
    assert (events[-2].progress.message, events[-2].progress.fraction) == ("Step 1000", 1)
    assert events[-1].completed.output_json == '{"result":"done"}'


async def test_progress_keeps_its_place_among_the_items():
    def rows(context: ToolContext) -> Iterator[int]:
        for number in range(2):
            context.report_progress("Next")
            yield number

    async with hosting(rows) as client, client.stream_tool("rows") as stream:
        assert kinds([e async for e in stream]) == [*["progress", "item"] * 2, "completed"]


@pytest.mark.parametrize("declared", [Generator[str, None, str], Generator[str, None, int | None]])
def test_declared_return_value_is_refused_at_start_up(declared):
    def rows() -> declared:
        yield "a"

    [problem] = problems_of(App("test", tools=[tool(rows, description="d")]))
    assert "rows declares that it returns" in problem
    assert "Yield the value, or raise ToolError" in problem


def returns_text(to: int) -> Iterator[str]:
    yield from "ab"[:to]
    return "unknown product"


def returns_zero(to: int) -> Generator[str, None, Any]:
    yield from "ab"[:to]
    return 0


async def hands_over_a_generator(to: int) -> AsyncIterator[str]:
    return returns_text(to)


@pytest.mark.parametrize("code", [returns_text, returns_zero, hands_over_a_generator])
@pytest.mark.parametrize("to", [0, 2])
async def test_value_that_a_generator_returns_fails_the_call(code, to):
    async with hosting(code) as client:
        *items, error = await read(client, "rows", {"to": to})
        with pytest.raises(ToolExecutionFailed, match="rows returned a value"):
            await client.invoke("rows", {"to": to})
    assert (items, error.reason) == (["a", "b"][:to], "OUTPUT_INVALID")
    assert "unknown product" not in error.message


async def test_text_in_place_of_items_is_not_spelt_out():
    def rows() -> Iterable[str]:
        return "unknown product"

    async with hosting(rows) as client:
        [error] = await read(client)
    assert "rows returned a value" in error.message
