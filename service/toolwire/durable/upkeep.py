"""The chores that every replica repeats."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

import sqlalchemy as sa

from toolwire.durable.database import Database
from toolwire.durable.tables import conversations, runs
from toolwire.durable.workflows import Workflows
from toolwire.errors import Failure
from toolwire.telemetry.logs import logger

_IDS_IN_A_QUERY = 500


async def repeat(
    chore: Callable[[], Awaitable[None]], seconds: float, bell: asyncio.Event | None = None
) -> None:
    """Does the chore now, and again after each interval, or sooner if the bell rings."""
    bell = bell or asyncio.Event()
    while True:
        bell.clear()
        try:
            await chore()
        except Failure:
            pass  # The database has logged its outage.
        except Exception:
            logger.exception("The upkeep of durable runs failed, and will be tried again.")
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await bell.wait()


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
                for start in range(0, len(ids), _IDS_IN_A_QUERY)
                for run_id, last_sequence, revision in connection.execute(
                    query.where(runs.c.run_id.in_(ids[start : start + _IDS_IN_A_QUERY]))
                )
            }

        try:
            found = await self._database.read(read) if ids else {}
        except Failure:
            # Each watcher then tries for itself, and tells its caller of the outage.
            for run_id in ids:
                signals.ring("events", run_id)
            raise
        for run_id in ids:
            before, now = self._seen.get(run_id, (-1, -1)), found.get(run_id, (-2, -2))
            if before[0] != now[0]:
                signals.ring("events", run_id)
            if before[1] != now[1]:
                signals.ring("orders", run_id)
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
    """Deletes the runs that ended, and the conversations last used, longer ago than this."""
    cutoff = time.time() - retention
    old = sa.select(runs.c.run_id).where(runs.c.app == app, runs.c.ended_at < cutoff)
    while ids := await database.read(lambda c: list(c.scalars(old.limit(_IDS_IN_A_QUERY)))):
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
