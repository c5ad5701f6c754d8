"""The ways in which a cluster fails. Each is a context manager: it breaks, and then repairs."""

import asyncio
import signal
import sqlite3
import time
from collections.abc import Callable
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass

import psycopg

from tests.crash.cluster import LEASE
from tests.crash.history import Fault


@asynccontextmanager
async def killed(cluster, slot):
    cluster.servers[slot].kill()
    yield
    await cluster.start(slot)


@asynccontextmanager
async def terminated(cluster, slot):
    server = cluster.servers[slot]
    cluster.told_to_stop.add(server.address)
    server.process.terminate()
    yield
    code = await asyncio.to_thread(server.process.wait, 60)
    assert code == 0, f"A server exited with {code} after SIGTERM: {server.log_file}"
    await cluster.start(slot)


@asynccontextmanager
async def frozen(cluster, slot):
    cluster.servers[slot].process.send_signal(signal.SIGSTOP)
    yield
    cluster.servers[slot].process.send_signal(signal.SIGCONT)


@asynccontextmanager
async def postgres_stopped(cluster, _):
    await asyncio.to_thread(cluster.postgres.stop)
    yield
    await asyncio.to_thread(cluster.postgres.start)


@asynccontextmanager
async def postgres_crashed(cluster, _):
    await asyncio.to_thread(cluster.postgres.crash)
    yield
    await asyncio.to_thread(cluster.postgres.start)


@asynccontextmanager
async def postgres_read_only(cluster, _):
    """It answers reads and refuses writes, as a hosted database does when its disk is full."""
    await asyncio.to_thread(set_read_only, cluster.postgres, True)
    yield
    await asyncio.to_thread(set_read_only, cluster.postgres, False)


def set_read_only(postgres, value):
    with psycopg.connect(postgres.url(), autocommit=True) as connection:
        connection.execute(f"ALTER SYSTEM SET default_transaction_read_only = {value}")
        connection.execute("SELECT pg_reload_conf()")


@asynccontextmanager
async def sqlite_locked(cluster, _):
    """SQLite has no server to stop. Its outage is another program that holds the write lock."""
    with closing(sqlite3.connect(cluster.sqlite_file, 60, check_same_thread=False)) as connection:
        await asyncio.to_thread(connection.execute, "BEGIN IMMEDIATE")
        yield


@dataclass(frozen=True)
class Kind:
    name: str
    cause: Callable
    # The least and the most seconds before the repair begins.
    seconds: tuple[float, float] = (0, 0)


SERVER_FAULTS = [
    Kind("SIGKILL", killed),
    Kind("SIGTERM", terminated),
    Kind("short freeze", frozen, (0.1, LEASE / 2)),
    # The thaw comes before, during or after the takeover.
    Kind("freeze past the lease", frozen, (LEASE, LEASE + 3)),
]
POSTGRES_FAULTS = [
    Kind("fast database stop", postgres_stopped, (0, LEASE + 1)),
    Kind("immediate database stop", postgres_crashed, (0, LEASE + 1)),
    Kind("read-only database", postgres_read_only, (0.2, LEASE + 2)),
]
SQLITE_FAULTS = [
    Kind("short write lock", sqlite_locked, (0.2, 2)),
    # Long enough that the server's writes stop waiting, and fail.
    Kind("long write lock", sqlite_locked, (5.5, 7)),
]


async def inject(cluster, dice, count):
    """Causes faults one by one, and yields each when it is repaired. Recovery is not awaited."""
    kinds = SERVER_FAULTS + (POSTGRES_FAULTS if cluster.postgres else SQLITE_FAULTS)
    deck = []
    for _ in range(count):
        # Drawn without replacement, so that even a short round has every kind.
        deck = deck or dice.sample(kinds, len(kinds))
        kind, slot = deck.pop(), dice.randrange(cluster.size)
        pause, seconds = dice.uniform(0.1, 1.5), dice.uniform(*kind.seconds)
        victims = [cluster.servers[slot]] if kind in SERVER_FAULTS else cluster.servers.values()
        pids = {server.process.pid for server in victims}

        await asyncio.sleep(pause)
        steps = await _wait_for_steps(cluster.ledger, pids)
        cluster.require_all_alive()
        began = time.time()
        async with kind.cause(cluster, slot):
            await asyncio.sleep(seconds)
        yield Fault(kind.name, slot, began, time.time(), steps, kind in SERVER_FAULTS)


async def _wait_for_steps(ledger, pids):
    """Returns how many steps the processes are in, once there are some. 0 if none comes."""
    with suppress(TimeoutError):
        async with asyncio.timeout(10):
            while not (steps := ledger.steps_under_way(pids)):
                await asyncio.sleep(0.02)
            return steps
    return 0
