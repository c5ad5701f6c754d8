import asyncio
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from typing import NewType, Protocol

import pytest

from tests.support import eventually
from toolwire import App, EmptyToolInput, Inject, Principal, StartupError, Tool, ToolError, tool
from toolwire.testing import TestClient
from toolwire_client import DeadlineExceeded, ToolExecutionFailed, ToolTimedOut


class Pool:
    pass


class Connection:
    pass


Replica = NewType("Replica", Pool)


def transactional(log, flavour):
    def blocking() -> Iterator[Connection]:
        try:
            yield Connection()
        except BaseException as error:
            log.append(f"rollback {type(error).__name__}")
            raise
        else:
            log.append("commit")

    async def awaiting() -> AsyncIterator[Connection]:
        with contextmanager(blocking)() as connection:
            yield connection

    return {"def": blocking, "async": awaiting, "wrapped": contextmanager(blocking)}[flavour]


@tool(description="d", timeout=0.5)
async def write(how: str, connection: Inject[Connection]) -> float:
    if how == "refuse":
        raise ToolError("No.")
    if how == "hang":
        await asyncio.Event().wait()
    if how == "swallow":
        with suppress(asyncio.CancelledError):
            await asyncio.Event().wait()
    return float("nan") if how == "bad output" else 1


@pytest.mark.parametrize("flavour", ["def", "async", "wrapped"])
@pytest.mark.parametrize(
    ("how", "error", "seen"),
    [
        ("refuse", ToolExecutionFailed, "ToolError"),
        ("bad output", ToolExecutionFailed, "ValueError"),
        ("hang", ToolTimedOut, "CancelledError"),
        ("swallow", ToolTimedOut, "CancelledError"),
    ],
)
async def test_failed_tool_rolls_back_its_transaction(serve, flavour, how, error, seen):
    log = []
    app = App("test", tools=[write])
    app.provide(transactional(log, flavour))
    client = await serve(app)
    await client.invoke("write", {"how": "well"})
    assert log == ["commit"]
    with pytest.raises(error):
        await client.invoke("write", {"how": how})
    await eventually(lambda: len(log) == 2)
    assert log == ["commit", f"rollback {seen}"]


@pytest.mark.parametrize(("how", "seen"), [("well", "OSError"), ("refuse", "ToolError")])
async def test_inner_teardown_can_neither_hide_a_failure_nor_fail_unseen(serve, how, seen):
    log = []

    async def inner(connection: Connection) -> AsyncIterator[Pool]:
        with suppress(ToolError):
            yield Pool()
            raise OSError("The flush failed.")

    @tool(description="d")
    async def nested(pool: Inject[Pool]) -> None:
        if how == "refuse":
            raise ToolError("No.")

    app = App("test", tools=[nested])
    app.provide(inner)
    app.provide(transactional(log, "async"))
    with pytest.raises(ToolExecutionFailed):
        await (await serve(app)).invoke("nested")
    assert log == [f"rollback {seen}"]


async def test_timeout_does_not_interrupt_a_commit(serve):
    release, log = asyncio.Event(), []

    async def slow_commit() -> AsyncIterator[Connection]:
        yield Connection()
        await release.wait()
        log.append("commit")

    app = App("test", tools=[write])
    app.provide(slow_commit)
    with pytest.raises(ToolTimedOut):
        await (await serve(app)).invoke("write", {"how": "well"})
    release.set()
    assert await eventually(lambda: log) == ["commit"]


async def test_each_call_gets_its_own_tool_and_scope_and_shares_app_services(serve):
    seen = []

    class Repository:
        def __init__(self, connection: Connection, pool: Pool):
            self.connection = connection

    @tool(name="probe", description="d")
    class Probe(Tool[EmptyToolInput, None]):
        def __init__(self, repository: Repository, connection: Connection, pool: Pool):
            assert repository.connection is connection
            seen.append((self, connection, pool))

        async def execute(self, input, context):
            pass

    app = App("test", tools=[Probe])
    app.provide(Pool, scope="app")
    app.provide(Connection)
    app.provide(Repository)
    assert await (await serve(app)).invoke_batch([("probe", {})] * 3) == [{"result": None}] * 3
    assert [len(set(column)) for column in zip(*seen, strict=True)] == [3, 3, 1]


async def test_app_services_open_at_start_and_close_in_reverse_order():
    log = []

    def pool() -> Iterator[Pool]:
        log.append("open pool")
        yield Pool()
        log.append("close pool")

    async def connection(pool: Pool) -> AsyncIterator[Connection]:
        log.append("open connection")
        yield Connection()
        log.append("close connection")

    app = App("test", tools=[write])
    app.provide(connection, scope="app")
    app.provide(pool, scope="app")
    async with TestClient(app):
        assert log == ["open pool", "open connection"]
    assert log[2:] == ["close connection", "close pool"]


async def test_app_service_that_fails_stops_start_up_and_closes_the_rest():
    log = []

    def pool(connection: Connection) -> Pool:
        raise ConnectionRefusedError("No database.")

    @tool(description="d")
    async def use(pool: Inject[Pool]) -> None: ...

    app = App("test", tools=[use])
    app.provide(pool, scope="app")
    app.provide(transactional(log, "async"), scope="app")
    with pytest.raises(StartupError, match="pool failed: ConnectionRefusedError: No database"):
        await TestClient(app).__aenter__()
    assert log == ["rollback StartupError"]


async def test_protocols_new_types_defaults_and_the_principal_are_injected():
    class Greeter(Protocol):
        def greet(self) -> str: ...

    class Polite:
        def __init__(self, principal: Principal, word: str = "Hello"):
            self.greet = lambda: f"{word}, {principal.subject}"

    main, replica = Pool(), Pool()

    @tool(description="d")
    async def hello(
        greeter: Inject[Greeter],
        first: Inject[Pool],
        second: Inject[Replica | None] = None,
        missing: Inject[Connection] | None = None,
    ) -> str:
        assert (first, second, missing) == (main, replica, None)
        return greeter.greet()

    app = App("test", tools=[hello])
    app.provide(Polite, provides=Greeter)
    app.provide_value(main)
    app.provide_value(replica, provides=Replica)
    async with TestClient(app, principal=Principal("ada")) as client:
        assert await client.invoke("hello") == {"result": "Hello, ada"}


@pytest.mark.parametrize(("provided", "expected"), [(None, "default"), ("own", "own")])
async def test_default_service_gives_way_to_the_apps_own(serve, provided, expected):
    def default() -> str:
        return "default"

    @tool(description="d", default_services=[default])
    async def which(value: Inject[str]) -> str:
        return value

    app = App("test", tools=[which])
    if provided:
        app.provide_value(provided)
    assert await (await serve(app)).invoke("which") == {"result": expected}


async def test_overridden_service_builds_none_of_its_dependencies():
    def pool() -> Pool:
        raise AssertionError("The real pool was opened.")

    def connect(pool: Pool) -> Connection: ...

    app = App("test", tools=[write])
    app.provide(pool, scope="app")
    app.provide(connect)
    async with TestClient(app, overrides={Connection: object()}) as client:
        assert await client.invoke("write", {"how": "well"}) == {"result": 1}
    with pytest.raises(StartupError, match="Replica is overridden, but"):
        TestClient(app, overrides={Replica: object()})


async def test_blocking_factories_and_constructors_stay_off_the_event_loop(serve):
    threads = []

    def connect() -> Iterator[Connection]:
        threads.append(threading.get_ident())
        yield Connection()
        threads.append(threading.get_ident())

    @tool(name="probe", description="d")
    class Probe(Tool[EmptyToolInput, None]):
        def __init__(self, connection: Connection):
            threads.append(threading.get_ident())

        async def execute(self, input, context):
            pass

    app = App("test", tools=[Probe])
    app.provide(connect)
    await (await serve(app)).invoke("probe")
    assert len(threads) == 3
    assert threading.get_ident() not in threads


async def test_calls_waiting_on_a_connection_cannot_take_every_thread_from_its_holder(serve):
    only_connection = threading.Lock()

    def connect() -> Iterator[Connection]:
        with only_connection:
            yield Connection()

    @tool(description="d", timeout=10)
    def query(connection: Inject[Connection]) -> int:
        return 1

    app = App("test", tools=[query])
    app.provide(connect)
    client = await serve(app, threads_per_tool=2)
    assert await client.invoke_batch([("query", {})] * 8) == [{"result": 1}] * 8


async def test_fifty_expired_calls_each_close_their_scope_once(serve, errors_logged):
    log, started = [], []

    @tool(description="d")
    async def wait(connection: Inject[Connection]) -> None:
        started.append(connection)
        await asyncio.Event().wait()

    app = App("test", tools=[wait])
    app.provide(transactional(log, "async"))
    client = await serve(app)
    await client.list_tools()
    calls = [client.invoke("wait", timeout=1) for _ in range(50)]
    outcomes = await asyncio.gather(*calls, return_exceptions=True)
    assert {type(outcome) for outcome in outcomes} == {DeadlineExceeded}
    await eventually(lambda: len(log) == len(started))
    assert log == ["rollback CancelledError"] * 50
    assert errors_logged() == []


async def test_scope_of_a_thread_closes_when_the_thread_returns(serve):
    release, log = threading.Event(), []

    @tool(description="d", timeout=0.3)
    def stuck(connection: Inject[Connection]) -> None:
        release.wait(30)

    app = App("test", tools=[stuck])
    app.provide(transactional(log, "async"))
    with pytest.raises(ToolTimedOut):
        await (await serve(app)).invoke("stuck")
    assert log == []
    release.set()
    assert await eventually(lambda: log) == ["rollback CancelledError"]


async def test_async_tool_holds_no_thread_once_it_is_built(serve):
    inside, released = [], asyncio.Event()

    @tool(name="probe", description="d")
    class Probe(Tool[EmptyToolInput, int]):
        def __init__(self, pool: Pool):
            self.seen = [pool]

        async def execute(self, input, context):
            inside.append(self)
            await released.wait()
            return len(self.seen)

    app = App("test", tools=[Probe])
    app.provide(Pool)
    client = await serve(app, threads_per_tool=1)
    calls = asyncio.gather(*(client.invoke("probe") for _ in range(100)))
    await eventually(lambda: len(inside) == 100)
    released.set()
    assert await calls == [{"result": 1}] * 100


async def test_def_tool_keeps_its_thread_from_its_constructor_on(serve):
    only_connection = threading.Lock()

    class Borrower:
        def __init__(self):
            assert only_connection.acquire(timeout=5)

    async def slowly(borrower: Borrower) -> Connection:
        await asyncio.sleep(0)
        return Connection()

    @tool(description="d")
    def query(connection: Inject[Connection]) -> None:
        only_connection.release()

    app = App("test", tools=[query])
    app.provide(Borrower)
    app.provide(slowly)
    client = await serve(app, threads_per_tool=2)
    assert await client.invoke_batch([("query", {})] * 8) == [{"result": None}] * 8


@pytest.mark.parametrize("borrowed_by", ["function", "constructor"])
async def test_async_tool_that_holds_a_connection_gets_a_thread_for_its_next_step(
    serve, borrowed_by
):
    only_connection = threading.Lock()

    class Borrowed:
        def __init__(self):
            assert only_connection.acquire(timeout=5)

    def borrow() -> Borrowed:
        return Borrowed()

    async def begin(borrowed: Borrowed) -> AsyncIterator[Connection]:
        yield Connection()
        only_connection.release()

    class Orders:
        def __init__(self, connection: Connection):
            self.connection = connection

    @tool(description="d")
    async def query(orders: Inject[Orders]) -> None: ...

    app = App("test", tools=[query])
    for source in (borrow if borrowed_by == "function" else Borrowed, begin, Orders):
        app.provide(source)
    client = await serve(app, threads_per_tool=2)
    assert await client.invoke_batch([("query", {})] * 8) == [{"result": None}] * 8
