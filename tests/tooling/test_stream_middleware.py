"""Middleware around a generator: items flow only past layers that map or pass them."""

import asyncio
import itertools
import json
from collections.abc import AsyncIterator, Iterator

import pytest
from pydantic import BaseModel, Field

from tests.support import bodies, events_of
from tests.tooling.test_generators import Table, both_kinds, failing, read
from toolwire import App, ToolContext, ToolError, tool
from toolwire.testing import TestClient
from toolwire_client import ToolExecutionFailed


def mapping(suffix):
    """Like the manual's example, it also changes what call_next() gives."""

    async def middleware(call, call_next):
        call.map_items(lambda item: item + suffix)
        return {"items": [item + suffix for item in (await call_next())["items"]]}

    return middleware


def holding(suffix):
    async def middleware(call, call_next):
        return {"items": [item + suffix for item in (await call_next())["items"]]}

    return middleware


async def passing(call, call_next):
    call.pass_items()
    return await call_next()


async def observing(call, call_next):
    return await call_next()


async def filtering(call, call_next):
    output = await call_next()
    del output["items"][0]
    return output


async def answering(call, call_next):
    return {"items": ["cached"]}


async def passing_or_answering(call, call_next):
    call.pass_items()
    return {"items": ["cached"]}


@both_kinds
@pytest.mark.parametrize(
    ("layers", "items"),
    [
        ([holding("1")], ["a1", "b1"]),
        ([mapping("1"), passing, mapping("2")], ["a21", "b21"]),
        ([mapping("1"), observing, mapping("2")], ["a21", "b21"]),
        ([mapping("1"), holding("2"), mapping("3"), holding("4"), passing], ["a4321", "b4321"]),
        ([passing, filtering], ["b"]),
        ([mapping("1"), answering], ["cached1"]),
        ([mapping("1"), passing_or_answering], ["cached1"]),
    ],
)
async def test_each_layer_changes_each_item_once_from_the_inside_out(kind, layers, items):
    async with TestClient(Table(kind, lambda: "ab", *layers).app) as client:
        assert await read(client) == items
        assert await client.invoke("rows") == {"items": items}
        [completed] = bodies(await events_of(client), "tool_call_completed")
    assert json.loads(completed.output_json) == {"items": items}


@both_kinds
@pytest.mark.parametrize(
    ("layers", "log"),
    [([passing, mapping("!")], ["a"]), ([passing, observing], ["a", "b", "closed"])],
)
async def test_items_flow_only_if_every_layer_lets_them(kind, layers, log):
    table = Table(kind, lambda: "ab", *layers)
    async with TestClient(table.app) as client:
        async with client.stream_tool("rows") as events:
            await anext(events)
            assert table.log == log
        assert await table.ending() == ["closed", "rollback"]


async def test_held_items_of_a_generator_that_fails_never_leave():
    async with TestClient(Table("async", failing, observing).app) as client:
        [error] = await read(client)
    assert error.reason == "GONE"


async def test_mapping_that_differs_each_time_is_applied_once():
    tokens = itertools.count()

    async def tokenise(call, call_next):
        call.map_items(token := lambda item: f"{item}-{next(tokens)}")
        return {"items": [token(item) for item in (await call_next())["items"]]}

    async with TestClient(Table("async", lambda: "ab", tokenise).app) as client:
        assert await client.invoke("rows") == {"items": ["a-0", "b-1"]}


async def test_limit_is_for_the_mapped_items(serve):
    async def shorten(call, call_next):
        call.map_items(lambda item: item[:3])
        return await call_next()

    client = await serve(Table("async", lambda: ["x" * 200], shorten).app, max_output_bytes=100)
    assert await read(client) == ["xxx"]
    assert await client.invoke("rows") == {"items": ["xxx"]}


@both_kinds
async def test_endless_generator_that_is_held_fails_with_the_fix(kind, serve):
    table = Table(kind, itertools.count, observing)
    [error] = await read(await serve(table.app, max_output_bytes=100))
    assert (error.reason, "pass_items()" in error.message) == ("OUTPUT_TOO_LARGE", True)
    assert await table.ending() == ["closed", "rollback"]


async def test_slow_endless_generator_that_is_held_times_out_with_the_fix():
    @tool(description="d", timeout=0.05)
    async def rows() -> AsyncIterator[int]:
        yield 1
        await asyncio.Event().wait()

    async with TestClient(App("test", tools=[rows], middleware=[observing])) as client:
        [error] = await read(client)
    assert (error.code, "pass_items()" in error.message) == ("ToolTimedOut", True)


def returning(output, declare=lambda call: None):
    async def middleware(call, call_next):
        declare(call)
        await call_next()
        return output

    return middleware


async def mapping_late(call, call_next):
    output = await call_next()
    call.map_items(str)
    return output


@pytest.mark.parametrize(
    ("middleware", "words"),
    [
        (returning({"items": [2]}, lambda call: call.pass_items()), "returned other items"),
        (returning({"items": [2]}, lambda call: call.map_items(int)), "returned other items"),
        (returning({}, lambda call: call.map_items(lambda i: [i])), "Expected one of the forms"),
        (returning({}, lambda call: call.map_items(lambda i: {i})), "returns JSON"),
        (returning({"items": [1, None]}), "In an item: Expected one of the forms"),
        (returning({"items": [{1}]}), "as JSON"),
        (returning({"items": [1], "note": "lost"}), "must return"),
        (returning({"result": "[redacted]"}), "must return"),
        (mapping_late, "failed unexpectedly"),
    ],
)
async def test_middleware_that_cannot_be_honoured_fails_the_call(middleware, words):
    table = Table("async", lambda: [1], passing, middleware)
    async with TestClient(table.app) as client:
        assert words in (await read(client))[-1].message
        with pytest.raises(ToolExecutionFailed, match=words):
            await client.invoke("rows")
    assert "commit" not in table.log


async def test_fault_of_the_tools_own_item_is_not_blamed_on_a_filter():
    class Row(BaseModel):
        count: int = Field(ge=0)

    @tool(description="d")
    def rows() -> Iterator[Row]:
        yield from (Row(count=1), Row.model_construct(count=-1))

    async with TestClient(App("test", tools=[rows], middleware=[filtering])) as client:
        assert await read(client) == [{"count": -1}]


async def test_middleware_cannot_pass_a_broken_stream_off_as_whole():
    async def swallow(call, call_next):
        call.map_items(int)
        try:
            return await call_next()
        except ToolError:
            return {"items": []}

    async with TestClient(Table("async", failing, swallow).app) as client:
        assert (await read(client))[-1].reason == "OUTPUT_INVALID"


@pytest.mark.parametrize("early", [[], ["a"]])
@pytest.mark.parametrize("flows", [True, False])
async def test_retry_never_repeats_an_item(early, flows):
    tries = itertools.count()

    def source():
        yield from early
        if next(tries) % 2 == 0:
            raise ToolError("Try again.")
        yield "b"

    async def retry(call, call_next):
        if flows:
            call.pass_items()
        try:
            return await call_next()
        except ToolError:
            return await call_next()

    table, whole = Table("async", source, retry, mapping("!"), read_only=True), [*early, "b"]
    async with TestClient(table.app) as client:
        assert await client.invoke("rows") == {"items": [f"{x}!" for x in whole]}
        seen = [each if isinstance(each, str) else type(each) for each in await read(client)]
    assert seen == (["a!", ToolExecutionFailed] if flows and early else [f"{x}!" for x in whole])


async def test_progress_is_mapped_from_the_inside_out_and_is_not_held():
    def signing(suffix):
        async def middleware(call, call_next):
            call.map_progress(lambda message: message + suffix)
            return await call_next()

        return middleware

    @tool(description="d")
    async def rows(context: ToolContext) -> AsyncIterator[int]:
        context.report_progress("Step ")
        await asyncio.Event().wait()
        yield 1

    app = App("test", tools=[rows], middleware=[signing("1"), signing("2")])
    async with TestClient(app) as client, client.stream_tool("rows") as events:
        assert (await anext(events)).progress.message == "Step 21"
