"""What a call costs when it fails, and what becomes of one that cannot finish in time."""

import asyncio
import gc
import json
import threading
import time
import tracemalloc
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from typing import Annotated

import grpc
import pytest
from pydantic import AfterValidator

from tests.support import eventually
from toolwire import App, Inject, ToolContext, ToolError, tool
from toolwire_client import DeadlineExceeded, Overloaded, v1

SIZE = 500_000
hanging = threading.Event()


class Cursor:
    pass


class Session:
    how = ""


def open_cursor() -> Iterator[Cursor]:
    yield Cursor()


async def open_session() -> AsyncIterator[Session]:
    yield (session := Session())
    if session.how == "teardown":
        raise RuntimeError


def fail(how):
    if how == "refuse":
        raise ToolError("No.")
    try:
        1 / (how != "crash")
    except ZeroDivisionError as error:
        kept = error  # As retry libraries do: this frame and the exception now hold each other.
        raise RuntimeError from kept
    return "many" if how == "output" else 1


def check(how):
    return how if how != "validator" else fail("crash")


How = Annotated[str, AfterValidator(check)]


@tool(description="d", timeout=0.1)
async def quick(text: str, how: How, session: Inject[Session]) -> int:
    session.how = how
    if how in ("hang", "leave"):
        hanging.set()
        await asyncio.Event().wait()
    return fail(how)


@tool(description="d", timeout=0.1)
def blocking(text: str, how: How, cursor: Inject[Cursor], context: ToolContext) -> int:
    while how in ("hang", "leave"):
        hanging.set()
        context.raise_if_cancelled()
        time.sleep(0.01)
    return fail(how)


async def rescuing(call, call_next):
    try:
        return await call_next()
    except ToolError:
        return {"result": 0}


@pytest.fixture
def payloads(caplog):
    """Call it for how many traced ones Python holds, with no collection to free a cycle."""
    caplog.set_level("CRITICAL")  # pytest would keep each record's traceback.
    gc.disable()

    def count():
        # A late import may grow Python's table of interned strings, which is no payload.
        large = (trace for trace in tracemalloc.take_snapshot().traces if trace.size >= SIZE)
        return sum("importlib" not in trace.traceback[0].filename for trace in large)

    yield count
    tracemalloc.stop()
    gc.enable()


async def read_all(stream):
    with suppress(grpc.RpcError):
        async for _ in stream:
            pass


async def wait_or_leave(how, reply):
    hanging.clear()
    if how == "leave":
        await eventually(lambda: hanging.is_set() or reply.done())
        reply.cancel()
    else:
        with suppress(grpc.RpcError):
            await reply


@pytest.mark.parametrize("middleware", [[], [rescuing]], ids=["plain", "middleware"])
@pytest.mark.parametrize("name", ["quick", "blocking"])
async def test_call_frees_its_payload_however_it_ends(serve, payloads, name, middleware):
    app = App("test", tools=[quick, blocking], middleware=middleware)
    app.provide(open_cursor)
    app.provide(open_session)
    client = await serve(app, http_port=0)
    send = client.channel.unary_unary("/toolwire.v1.ToolService/InvokeTool")
    stream = client.channel.unary_stream("/toolwire.v1.ToolService/StreamTool")
    tracemalloc.start()
    ways = [
        "well",
        "misspelt",
        "validator",
        "refuse",
        "crash",
        "output",
        "teardown",
        "hang",
        "leave",
    ]

    for how in ways:
        key = "hwo" if how == "misspelt" else "how"
        body = json.dumps({key: how, "text": "x" * SIZE})
        request = v1.InvokeToolRequest(name=name, arguments_json=body).SerializeToString()
        body = body.encode()
        tracemalloc.clear_traces()
        await wait_or_leave(how, send(request))
        await wait_or_leave(how, asyncio.create_task(read_all(stream(request))))
        reader, writer = await asyncio.open_connection("127.0.0.1", client.server.http_port)
        head = f"POST /v1/tools/{name}/invoke HTTP/1.1\r\nhost: localhost\r\n"
        writer.writelines([f"{head}content-length: {len(body)}\r\n\r\n".encode(), body])
        await wait_or_leave(how, asyncio.create_task(reader.readline()))
        writer.close()
        with suppress(TimeoutError):
            await eventually(lambda: payloads() == 0, timeout=3)
        assert payloads() == 0, how


async def test_call_that_can_no_longer_finish_in_time_is_refused_and_the_rest_succeed(serve):
    began = []

    @tool(description="d")
    def slow(context: ToolContext) -> None:
        began.append(context.time_remaining())
        time.sleep(1)

    client = await serve(slow, threads_per_tool=1)
    outcomes = await client.invoke_batch([("slow", None)] * 5, timeout=2.8)
    assert outcomes[:2] == [{"result": None}] * 2
    assert [type(outcome) for outcome in outcomes[2:]] == [Overloaded] * 3
    assert len(began) == 2


async def test_call_whose_deadline_passes_while_the_loop_is_held_never_begins(serve, spans):
    began = []

    @tool(description="d")
    async def pay(text: Annotated[str, AfterValidator(lambda _: time.sleep(0.6))]) -> None:
        began.append(text)

    client = await serve(pay)
    with pytest.raises(DeadlineExceeded):
        await client.invoke("pay", {"text": ""}, timeout=0.5)
    await eventually(lambda: spans("execute_tool"))
    assert began == []
