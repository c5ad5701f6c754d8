import asyncio
import json
import sqlite3
from collections.abc import Iterator
from contextlib import asynccontextmanager, closing, contextmanager
from pathlib import Path

import httpx
import pytest
import sqlalchemy as sa

from tests.retries.bank import bank
from tests.support import events_of, eventually, problems_of
from tests.support.processes import serving, toolwire
from tests.support.typed import TypedClient
from toolwire import App, StartupError, tool
from toolwire.testing import TestClient
from toolwire_client import (
    AsyncClient,
    Conflict,
    DeadlineExceeded,
    InvalidRequest,
    Overloaded,
    PermissionDenied,
    ToolExecutionFailed,
    ToolOutcomeUnknown,
    Unavailable,
)

BANK = Path(__file__).with_name("bank.py")
RECEIPT = {"result": "receipt 1"}
on_both = pytest.mark.parametrize(
    "database", ["sqlite", pytest.param("postgresql", marks=pytest.mark.toolchain)], indirect=True
)


def pay(client, key="k", timeout=None, who="ada acme pay", **arguments):
    options = {"idempotency_key": key, "timeout": timeout, "metadata": {"x-who": who}}
    return asyncio.ensure_future(client.invoke("pay", arguments, **options))


@asynccontextmanager
async def replica(books, database, lease=3):
    env = {"BANK_FOLDER": str(books.folder), "TOOLWIRE_REPLICA_LEASE": str(lease)}
    process = serving(BANK, "--database", database, env=env)
    server = await asyncio.to_thread(process.__enter__)
    try:
        async with AsyncClient(server.address) as client:
            client.server = server
            yield client
    finally:
        process.__exit__(None, None, None)


@on_both
async def test_repeat_gets_the_outcome_on_every_edge(client, books, spans):
    sent = {"amount": "12.50", "due": "2030-01-01T02:00:00+02:00", "labels": {"b": 1, "a": 2}}
    assert await pay(client, **sent) == RECEIPT

    same = {
        "Amount": 12.5,
        "due": "2030-01-01T00:00:00Z",
        "labels": {"a": 2, "b": "1"},
        "fault": "",
    }
    typed = await TypedClient.reflect(client.server.address)
    async with httpx.AsyncClient(base_url=client.server.http_url) as http:
        posted = await http.post(
            "/v1/tools/pay/invoke", json=same, headers={"Idempotency-Key": "k"}
        )
    async with client.stream_tool("PAY", same, idempotency_key="k") as events:
        [streamed] = [json.loads(event.completed.output_json) async for event in events]

    assert (await typed.call("Pay", sent, [("idempotency-key", "k")])).result == "receipt 1"
    assert [posted.json(), streamed] == [RECEIPT] * 2
    assert await client.invoke_batch([("pay", same, "k")] * 2) == [RECEIPT] * 2
    assert books.entries == ["k"]
    repeats = [span.attributes.get("toolwire.call.repeat") for span in spans("execute_tool")]
    assert repeats == [None] + [True] * 5
    assert (await client.get_tool("pay")).deduplicate


@on_both
async def test_repeats_wait_for_the_first_and_take_no_place_at_the_tool(client, books):
    books.hold()
    calls = [pay(client) for _ in range(20)]
    await eventually(lambda: books.entries)
    with pytest.raises(Overloaded) as refused:
        await pay(client, "other")
    books.release()

    assert await asyncio.gather(*calls) == [RECEIPT] * 20
    assert refused.value.effect == "NONE"
    assert await pay(client, "other") == {"result": "receipt 2"}


@pytest.mark.parametrize("other", [{"amount": 2}, {"card": "2"}, {"labels": {"a": 1}}])
async def test_other_arguments_are_a_conflict(other, client, books):
    await pay(client, card="1")
    with pytest.raises(Conflict) as conflict:
        await pay(client, **{"card": "1"} | other)
    assert (conflict.value.effect, books.entries) == ("NONE", ["k"])


async def test_default_that_differs_each_time_is_no_conflict(client, books):
    first = await client.invoke("stamp", idempotency_key="k", timeout=5)
    assert await client.invoke("stamp", "{ }", idempotency_key="k") == first
    assert first["result"] > 5  # The tool has its own time, whatever its caller has.
    assert books.entries == ["stamp"]


async def test_key_belongs_to_a_caller_and_a_tool_and_a_repeat_is_authorised(client, books):
    for who in ("ada acme pay", "bob acme pay", "ada other pay"):
        await pay(client, who=who)
    await client.invoke("stamp", idempotency_key="k")
    assert len(books.entries) == 4
    with pytest.raises(PermissionDenied):
        await pay(client, who="ada acme")


async def test_call_needs_a_key_and_in_a_batch_its_own(client, books):
    with pytest.raises(InvalidRequest, match="needs an idempotency key"):
        await pay(client, " ")
    outcomes = await client.invoke_batch([("pay", {}), ("send", {})], idempotency_key="k")
    assert outcomes[0].reason == "IDEMPOTENCY_KEY_REQUIRED"
    assert books.entries == ["k/1"]


@pytest.mark.parametrize(
    ("fault", "effect", "runs"),
    [
        ("refuse", "FAILED", 1),
        ("crash", "FAILED", 1),
        ("busy", "FAILED", 2),
        # It asks to be tried again, but after the money has gone.
        ("audit", "UNKNOWN", 1),
    ],
)
async def test_failure_is_kept_unless_the_tool_asks_for_another_try(
    fault, effect, runs, client, books
):
    seen = []
    for _ in range(2):
        with pytest.raises(ToolExecutionFailed) as failed:
            await pay(client, fault=fault)
        seen.append((failed.value.reason, failed.value.message, failed.value.effect))
    assert seen[0] == seen[1]
    assert (seen[0][2], len(books.entries)) == (effect, runs)


async def test_refusal_by_middleware_frees_the_key(client):
    with pytest.raises(ToolExecutionFailed) as refused:
        await pay(client, fault="forbidden")
    assert (refused.value.effect, await pay(client)) == ("NONE", RECEIPT)


async def test_call_goes_on_in_its_slot_when_its_caller_leaves(client, books, spans):
    books.hold()
    first = pay(client, timeout=2)
    await eventually(lambda: books.entries)
    with pytest.raises(DeadlineExceeded) as left:
        await first
    with pytest.raises(Overloaded):
        await pay(client, "other")
    books.release()

    assert (left.value.effect, await pay(client)) == ("UNKNOWN", RECEIPT)
    errors = [span.attributes.get("error.type") for span in spans("execute_tool")]
    assert sorted(errors, key=str) == [None, None, "Overloaded"]


async def test_in_a_run_the_key_is_the_call_id(client, books):
    calls = [e.tool_call_started.call_id for _ in "12" for e in await events_of(client, "payer")]
    assert books.entries == list(filter(None, calls))
    assert len(books.entries) == 2


async def test_database_holds_no_key_and_no_argument(client, books):
    await pay(client, "order-4711", card="4111111111111111")
    stored = b"".join(path.read_bytes() for path in books.folder.glob("bank.db*"))
    assert b"receipt 1" in stored
    assert [text for text in (b"order-4711", b"41111111", b"secret\\") if text in stored] == []


async def test_outcome_is_forgotten_after_the_retention(serve, books, database):
    client = await serve(bank(books), database=database, retention=0.2)
    while await pay(client) == RECEIPT:
        await asyncio.sleep(0.05)
    assert books.entries == ["k", "k"]


@pytest.fixture
def locked(books, monkeypatch):
    """A block in which another program has the write lock, and the server soon stops waiting."""
    is_locked = False

    def set_patience(connection, *_):
        connection.execute(f"PRAGMA busy_timeout = {50 if is_locked else 5000}")

    @contextmanager
    def lock():
        nonlocal is_locked
        with closing(sqlite3.connect(books.folder / "bank.db", timeout=30)) as other:
            other.execute("BEGIN IMMEDIATE")
            is_locked = True
            yield
            is_locked = False

    monkeypatch.setattr("toolwire.durable.deduplication.PATIENCE_SECONDS", 0.2)
    sa.event.listen(sa.Pool, "checkout", set_patience)
    yield lock
    sa.event.remove(sa.Pool, "checkout", set_patience)


async def test_nothing_runs_without_a_claim_and_an_outcome_waits_for_the_database(
    locked, client, books
):
    books.hold()
    first = pay(client)
    await eventually(lambda: books.entries)
    with locked():
        with pytest.raises(Unavailable) as refused:
            await client.invoke("stamp", idempotency_key="s")
        books.release()
        assert await first == RECEIPT

    assert (refused.value.effect, await pay(client)) == ("NONE", RECEIPT)
    assert await client.invoke("stamp", idempotency_key="s")
    assert books.entries == ["k", "stamp"]


@on_both
async def test_repeat_on_another_replica_outlasts_a_stop_but_not_a_kill(serve, books, database):
    staying = await serve(bank(books), database=database, replica_lease=2)
    books.hold()
    async with replica(books, database) as going:
        first = pay(going, "stopped")
        await eventually(lambda: books.entries, 30)
        repeat = pay(staying, "stopped")
        going.server.process.terminate()
        await eventually(lambda: "Stopping" in going.server.log, 30)
        # The repeat looks at least twice a second, and would see a lease that was given up early.
        await asyncio.wait([repeat], timeout=1)
        books.release()
        assert await asyncio.gather(first, repeat) == [RECEIPT] * 2

    books.hold()
    async with replica(books, database, lease=0.5) as going:
        first = pay(going, "killed")
        await eventually(lambda: "killed" in books.entries, 30)
        repeat = pay(staying, "killed")
        going.server.kill()
        with pytest.raises(Unavailable):
            await first
    books.release()
    with pytest.raises(ToolOutcomeUnknown) as unknown:
        await repeat
    command = "call", "pay", "--idempotency-key", "stopped", "--server", staying.server.address
    assert json.loads((await asyncio.to_thread(toolwire, *command)).stdout) == RECEIPT
    assert (unknown.value.effect, books.entries) == ("UNKNOWN", ["stopped", "killed"])


async def test_durable_run_never_pays_twice(serve, books, database):
    books.hold()
    async with replica(books, database) as client:
        run_id = (await client.start_run("payer", "Pay.")).run_id
        await eventually(lambda: books.entries, 30)
    books.release()
    client = await serve(bank(books), database=database)
    async with client.watch_run(run_id) as run:
        assert "ToolOutcomeUnknown" in (await run.result()).text
    assert len(books.entries) == 1


async def test_it_needs_a_database_and_cannot_be_a_generator(books):
    with pytest.raises(StartupError, match="De-duplicating pay, stamp needs a database"):
        await TestClient(bank(books)).__aenter__()

    @tool(deduplicate=True)
    def rows() -> Iterator[int]:
        """Lists them."""
        yield 1

    assert "cannot be de-duplicated" in problems_of(App("a", tools=[rows]))[0]
