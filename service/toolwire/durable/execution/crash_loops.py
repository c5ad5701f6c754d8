"""Finds the run that takes its servers down, among the runs that go down with it.

A replica that dies cannot say why. So a try is counted whenever a run is taken up again, and the
count is cleared when the run gets somewhere or its replica stops in good order. Until then the run
is a suspect, and the higher its count, the fewer suspects may run beside it. The last tries are
made alone, so they count against no other run.
"""

import asyncio
import math
from contextlib import nullcontext

import sqlalchemy as sa

from toolwire.durable.storage.database import Database
from toolwire.durable.storage.journal import persistently
from toolwire.durable.storage.tables import recoveries

MAX_TRIES = 4
# Second tries are made by one in this many at a time, so that a long line does not take hours.
_SECOND_TRY_RATIO = 8

Task = asyncio.Task[None]


class CrashLoopGuard:
    def __init__(self, database: Database, replica_id: str) -> None:
        self._database = database
        self._clear_mine = recoveries.delete().filter_by(replica_id=replica_id)
        self._tasks: set[Task] = set()
        self._alone: Task | None = None
        self._waiting = 0
        self._line = asyncio.Lock()
        self._released = asyncio.Event()

    async def admit(self, run_id: str, task: Task) -> None:
        """Returns when the task may take the run up again. It must then be released."""
        if task in self._tasks:
            return
        query = sa.select(recoveries.c.tries).filter_by(run_id=run_id)
        failed = await persistently(lambda: self._database.read(lambda c: c.scalar(query))) or 0
        self._waiting += 1
        try:
            async with self._line if failed else nullcontext():
                while self._alone or len(self._tasks) > self._company(failed):
                    self._released.clear()
                    await self._released.wait()
        finally:
            self._waiting -= 1
        self._tasks.add(task)
        if failed > 1:
            self._alone = task

    def _company(self, failed: int) -> float:
        """How many suspects may be running, for a run with this many failed tries to join."""
        return {0: math.inf, 1: self._waiting // _SECOND_TRY_RATIO}.get(failed, 0)

    def release(self, task: Task) -> None:
        if task in self._tasks:
            self._tasks.remove(task)
            self._alone = None
            self._released.set()

    async def clear(self, run_id: str, task: Task) -> None:
        """The count goes first, since the next run to be admitted may take the replica down."""
        try:
            if task in self._tasks:
                statement = self._clear_mine.filter_by(run_id=run_id)
                await persistently(lambda: self._database.execute(statement))
        finally:
            self.release(task)

    async def clear_all(self) -> None:
        if self._tasks:
            await self._database.execute(self._clear_mine)
