"""Which thread a blocking step runs on, and for how long a call holds it."""

import asyncio
import contextvars
import sqlite3
import threading
from collections.abc import Iterator

from toolwire import App, EmptyToolInput, Inject, Tool, tool


async def test_factory_tool_and_teardown_share_a_thread(serve, tmp_path):
    together = threading.Barrier(8, timeout=30)

    def connect() -> Iterator[sqlite3.Connection]:
        connection = sqlite3.connect(tmp_path / "shop.db")
        yield connection
        connection.close()

    class Sums:
        def __init__(self, connection: sqlite3.Connection):
            self.cursor = connection.cursor()

    async def around(call, call_next, connection: Inject[sqlite3.Connection]):
        await asyncio.sleep(0)
        return await call_next()

    @tool
    def double(n: int, sums: Inject[Sums]) -> int:
        """Doubles."""
        together.wait()
        return sums.cursor.execute("SELECT 2 * ?", [n]).fetchone()[0]

    app = App("shop", tools=[double], middleware=[around])
    app.provide(connect)
    app.provide(Sums)
    client = await serve(app)
    outputs = await asyncio.gather(*(client.invoke("double", {"n": n}) for n in range(24)))
    assert outputs == [{"result": 2 * n} for n in range(24)]


async def test_async_tool_holds_no_thread_for_its_blocking_set_up(serve):
    together = asyncio.Barrier(500)

    class Cart:
        pass

    def new_cart() -> Cart:
        return Cart()

    @tool(name="wait", description="Waits for the rest.")
    class Wait(Tool[EmptyToolInput, int]):
        def __init__(self, cart: Cart):
            self.seen = []

        async def execute(self, input, context):
            return await together.wait()

    app = App("shop", tools=[Wait])
    app.provide(new_cart)
    client = await serve(app)
    outputs = await asyncio.gather(*(client.invoke("wait") for _ in range(500)))
    assert sorted(output["result"] for output in outputs) == list(range(500))


async def test_async_tool_keeps_the_thread_of_a_blocking_teardown(serve):
    threads, together = [], asyncio.Barrier(4)

    def opened() -> Iterator[threading.Thread]:
        first = threading.current_thread()
        yield first
        threads.append((first, threading.current_thread()))

    @tool
    async def wait(thread: Inject[threading.Thread]) -> None:
        """Waits for the rest."""
        await together.wait()

    app = App("shop", tools=[wait])
    app.provide(opened)
    client = await serve(app)
    await asyncio.gather(*(client.invoke("wait") for _ in range(4)))
    assert [first is last for first, last in threads] == [True] * 4
    assert len(set(threads)) == 4


async def test_context_variable_of_a_blocking_factory_reaches_its_own_call_alone(serve):
    tenant = contextvars.ContextVar("tenant", default="nobody")

    class Entered:
        pass

    def enter() -> Iterator[Entered]:
        token = tenant.set("acme")
        yield Entered()
        tenant.reset(token)

    @tool
    def inside(entered: Inject[Entered]) -> str:
        """Reads it."""
        return tenant.get()

    @tool
    def outside() -> str:
        """Reads it."""
        return tenant.get()

    app = App("shop", tools=[inside, outside])
    app.provide(enter)
    client = await serve(app)
    results = [(await client.invoke(name))["result"] for name in ("inside", "outside", "inside")]
    assert results == ["acme", "nobody", "acme"]
