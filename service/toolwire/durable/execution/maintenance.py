"""What every replica does again and again: keep its lease, take over, poll and purge."""

import asyncio
import math
import sys
import time
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, suppress

import sqlalchemy as sa

from toolwire.durable.execution.workflows import IDS_IN_A_QUERY, Workflows
from toolwire.durable.storage.database import Database
from toolwire.durable.storage.signals import Topic, signal
from toolwire.durable.storage.tables import calls, conversations, replicas, runs
from toolwire.errors import Failure
from toolwire.telemetry.logs import logger


class ReplicaLease:
    """Each replica raises a counter. One whose counter stands still for its lease is gone.

    No clocks are compared, and time in which this replica could not look, or could not raise its
    own counter, does not count: a database that is full can still be read.
    """

    def __init__(self, database: Database, app: str, replica_id: str, seconds: float) -> None:
        self._database = database
        self._app = app
        self._id = replica_id
        self._seconds = seconds
        self.interval = seconds / 5
        self._is_me = replicas.c.replica_id == replica_id
        # For each other replica: its last beat, and when that was first seen.
        self._seen: dict[str, tuple[int, float]] = {}
        self._looked = self._renewed = -math.inf
        self._files = ExitStack()

    async def acquire(self) -> None:
        if self._database.is_sqlite:
            await self._void_leases_if_alone()
        await self.renew()

    async def renew(self) -> None:
        def beat(connection: sa.Connection) -> None:
            update = replicas.update().where(self._is_me).values(beat=replicas.c.beat + 1)
            # A replica that was frozen finds its row gone, and joins again.
            if not connection.execute(update).rowcount:
                row = {"replica_id": self._id, "app": self._app, "lease": self._seconds}
                connection.execute(replicas.insert().values(**row, beat=time.time_ns()))

        try:
            await self._database.write(beat, urgent=True)
        except Failure:
            self._renewed = -math.inf
            raise
        self._renewed = time.monotonic()

    async def release(self) -> None:
        def void(connection: sa.Connection) -> None:
            connection.execute(replicas.update().where(self._is_me).values(lease=0))
            signal(connection, Topic.REPLICAS)

        with self._files:
            try:
                await self._database.write(void)
            except Failure:
                logger.warning("This replica's runs are taken over when its lease ends.")

    async def take_over(self, workflows: Workflows) -> None:
        query = sa.select(replicas).where(replicas.c.app == self._app, ~self._is_me)
        others = await self._database.read(lambda connection: connection.execute(query).all())
        now = time.monotonic()
        seen = self._seen if now - min(self._looked, self._renewed) < 3 * self.interval else {}
        self._seen, self._looked = {}, now
        for other in others:
            beat, since = seen.get(other.replica_id, (None, now))
            since = since if beat == other.beat else now
            self._seen[other.replica_id] = other.beat, since
            if now - since >= other.lease:
                if count := await workflows.recover(other.replica_id):
                    logger.info("Taking over %d runs from %s.", count, other.replica_id)
                await self._database.execute(
                    replicas.delete().filter_by(replica_id=other.replica_id, beat=other.beat)
                )

    async def _void_leases_if_alone(self) -> None:
        """All who use a SQLite file share a lock, so a restart need not wait for a lease to end."""
        if sys.platform == "win32":
            return
        import fcntl

        file = self._files.enter_context(open(f"{self._database.url.database}.lock", "a"))  # noqa: SIM115
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            pass
        else:
            await self._database.execute(replicas.update().values(lease=0))
        fcntl.flock(file, fcntl.LOCK_SH)


async def repeat(
    periodic_task: Callable[[], Awaitable[None]],
    seconds: float,
    changed: asyncio.Event | None = None,
) -> None:
    """Does the task now, and again after each interval, or as soon as `changed` is set."""
    changed = changed or asyncio.Event()
    while True:
        changed.clear()
        try:
            await periodic_task()
        except Failure:
            pass  # The database has logged its outage.
        except Exception:
            logger.exception("The maintenance of durable runs failed, and will be tried again.")
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await changed.wait()


class Poller:
    """Finds the changes that sent no signal here. One query serves all who wait."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._seen: dict[str, tuple[int, int]] = {}

    async def poll(self) -> None:
        signals = self._database.signals
        ids = list(signals.awaited_runs())

        def read(connection: sa.Connection) -> dict[str, tuple[int, int]]:
            query = sa.select(runs.c.run_id, runs.c.last_sequence, runs.c.revision)
            return {
                run_id: (last_sequence, revision)
                for start in range(0, len(ids), IDS_IN_A_QUERY)
                for run_id, last_sequence, revision in connection.execute(
                    query.where(runs.c.run_id.in_(ids[start : start + IDS_IN_A_QUERY]))
                )
            }

        try:
            found = await self._database.read(read) if ids else {}
        except Failure:
            # Each watcher then tries for itself, and tells its caller of the outage.
            for run_id in ids:
                signals.wake(Topic.EVENTS, run_id)
            raise
        for run_id in ids:
            before, now = self._seen.get(run_id, (-1, -1)), found.get(run_id, (-2, -2))
            if before[0] != now[0]:
                signals.wake(Topic.EVENTS, run_id)
            if before[1] != now[1]:
                signals.wake(Topic.CONTROL, run_id)
        self._seen = found


async def start_stragglers(database: Database, workflows: Workflows, app: str, age: float) -> None:
    """Starts the runs of a replica that died between storing them and starting them."""
    query = sa.select(runs.c.run_id).where(
        runs.c.app == app,
        runs.c.ended_at.is_(None),
        runs.c.epoch == 0,
        runs.c.created_at < time.time() - age,
    )
    for run_id in await database.read(lambda connection: connection.scalars(query).all()):
        await workflows.start(run_id)


async def purge(database: Database, workflows: Workflows, app: str, retention: float) -> None:
    """Deletes the runs, conversations and calls that were last at work longer ago than this."""
    cutoff = time.time() - retention
    old = sa.select(runs.c.run_id).where(runs.c.app == app, runs.c.ended_at < cutoff)
    while ids := await database.read(lambda c: list(c.scalars(old.limit(IDS_IN_A_QUERY)))):
        # In this order, an interruption leaves nothing that the next purge cannot find.
        await workflows.delete(ids)
        await database.execute(runs.delete().where(runs.c.run_id.in_(ids)))
    await database.execute(
        conversations.delete().where(
            conversations.c.app == app,
            conversations.c.active_run_id.is_(None),
            conversations.c.updated_at < cutoff,
        )
    )
    is_over = calls.c.outcome_json.is_not(None) | (calls.c.due_at < cutoff)
    await database.execute(
        calls.delete().where(calls.c.app == app, calls.c.created_at < cutoff, is_over)
    )
