"""This process as a worker: it carries out the runs that DBOS gives it, and does maintenance."""

import asyncio
import contextvars
import time
from collections import Counter
from collections.abc import Coroutine
from contextlib import AsyncExitStack, suppress
from functools import partial
from typing import Any

import sqlalchemy as sa

from toolwire.agents.runner import Runner
from toolwire.durable.deduplication import Deduplication
from toolwire.durable.execution.crash_loops import CrashLoopGuard
from toolwire.durable.execution.execution import Execution
from toolwire.durable.execution.maintenance import (
    Poller,
    ReplicaLease,
    purge,
    repeat,
    start_stragglers,
)
from toolwire.durable.execution.workflows import Stalled, Workflows
from toolwire.durable.storage import journal
from toolwire.durable.storage.codec import Unreadable
from toolwire.durable.storage.database import Database
from toolwire.durable.storage.journal import Claim, Superseded, persistently
from toolwire.durable.storage.keys import WrongKey
from toolwire.durable.storage.signals import Topic
from toolwire.errors import Failure
from toolwire.limits.capacity import Capacity, Reservation, caller_key_of
from toolwire.telemetry import gauges
from toolwire.telemetry.export import SpanSender
from toolwire.telemetry.logs import logger

_ARRIVAL_SECONDS = 2
_POLL_SECONDS = 1
_PURGE_SECONDS = 60
_UNWIND_SECONDS = 2


class Replica:
    def __init__(
        self,
        app: str,
        replica_id: str,
        runner: Runner,
        database: Database,
        deduplication: Deduplication,
    ) -> None:
        self._app = app
        self._runner = runner
        self._database = database
        self._id = replica_id
        self.workflows = Workflows(database, app, replica_id, runner.settings.replica_lease)
        self._lease = ReplicaLease(database, app, replica_id, runner.settings.replica_lease)
        self._crash_loops = CrashLoopGuard(database, replica_id)
        self._deduplication = deduplication
        # Each workflow's task, with its execution once the run is claimed.
        self._tasks: dict[asyncio.Task[None], Execution | None] = {}
        self._held: Counter[str] = Counter()
        limit = runner.settings.max_durable_runs
        message = f"The server is at its limit of {limit} durable runs."
        self.capacity = Capacity(limit, message, "TOO_MANY_RUNS")
        self._slots: dict[str, Reservation] = {}
        self._dropped: set[str] = set()
        self._starting: set[asyncio.Task[None]] = set()
        self._periodic_tasks: set[asyncio.Task[None]] = set()
        self.is_leaving = False
        self._left: set[str] = set()
        self._sender = SpanSender()
        self._stack = AsyncExitStack()

    async def join(self) -> None:
        database, settings, lease = self._database, self._runner.settings, self._lease
        async with AsyncExitStack() as stack:
            stack.enter_context(gauges.durable_runs.reading(lambda: self.capacity.total))
            stack.enter_context(gauges.waiting_runs.reading(self._count_waiting))
            stack.callback(self._sender.close)
            stack.push_async_callback(lease.release)
            await lease.acquire()
            self.workflows.launch(self._carry_out)
            stack.push_async_callback(self.workflows.close)
            stack.push_async_callback(self._cancel_all)
            purge_old = partial(purge, database, self.workflows, self._app, settings.retention)
            stopped = stack.enter_context(database.signals.subscribe(Topic.REPLICAS))
            for periodic_task in (
                repeat(lease.renew, lease.interval),
                repeat(self.workflows.gate.pulse, lease.interval),
                repeat(self._adopt, lease.interval, stopped),
                repeat(self._requeue_dropped, settings.replica_lease),
                repeat(Poller(database).poll, _POLL_SECONDS),
                repeat(purge_old, min(settings.retention, _PURGE_SECONDS)),
            ):
                _spawn(periodic_task, self._periodic_tasks)
            self._stack = stack.pop_all()

    def _count_waiting(self) -> int:
        return sum(each.is_waiting for each in list(self._tasks.values()) if each)

    def start(self, run_id: str, slot: Reservation) -> bool:
        """Starts the run in this slot. False if it has one already, or the replica is leaving."""
        if self.is_leaving or run_id in self._slots:
            return False

        async def start() -> None:
            # If this fails, the run is stored all the same, and is started as a straggler.
            with suppress(Failure):
                await self.workflows.start(run_id)
            # The workflow does not come here if another replica has started it.
            asyncio.get_running_loop().call_later(_ARRIVAL_SECONDS, self._release_slot, run_id)

        self._slots[run_id] = slot
        _spawn(start(), self._starting)
        return True

    def _release_slot(self, run_id: str) -> None:
        if run_id not in self._held and run_id in self._slots:
            self._slots.pop(run_id).release()

    async def leave(self) -> None:
        """Gives up every run. One that is in a tool gets the shutdown grace to come out of it."""
        self.is_leaving = True
        async with self._stack:
            await self._let_tools_end(time.monotonic() + self._runner.settings.shutdown_grace)

    async def _let_tools_end(self, deadline: float) -> None:
        for task, execution in self._tasks.items():
            execution.leave() if execution else task.cancel()
        with suppress(Failure):
            await self._crash_loops.clear_all()
        while self._at_work() and time.monotonic() < deadline:
            await asyncio.wait(self._at_work(), timeout=0.1)
            # The other runs do not wait for a slow tool. This replica may draw them again from
            # the queue, and then puts them back.
            if self._at_work() and self._left:
                left, self._left = list(self._left), set()
                with suppress(Failure):
                    await self.workflows.hand_over(left)

    def _at_work(self) -> list["asyncio.Task[Any]"]:
        """Once the lease is given up, others take these to have died."""
        return [*self._tasks, *self._starting, *self._deduplication.tasks]

    async def _carry_out(self, run_id: str) -> None:
        task = asyncio.current_task()
        assert task
        self._tasks[task] = None
        self._held[run_id] += 1
        try:
            if self.is_leaving or not await self._try_to_end(run_id, task):
                # Any other way out would end the workflow, and leave the run with nobody.
                raise asyncio.CancelledError
        except asyncio.CancelledError:
            if self.is_leaving:
                self._left.add(run_id)
            raise
        finally:
            self._crash_loops.release(task)
            del self._tasks[task]
            self._held[run_id] -= 1
            if not self._held[run_id]:
                del self._held[run_id]
                self._release_slot(run_id)

    async def _try_to_end(self, run_id: str, task: "asyncio.Task[None]") -> bool:
        def on_progress() -> None:
            _spawn(self._crash_loops.clear(run_id, task), self._periodic_tasks)

        try:
            with self._database.signals.subscribe(Topic.CONTROL, run_id) as control:
                if claim := await self._claim(run_id, task):
                    if run_id not in self._slots:
                        caller_key = caller_key_of(claim.stored.principal)
                        self._slots[run_id] = self.capacity.add(caller_key)
                    execution = Execution(
                        self._runner, self._database, self._sender, claim, task, on_progress
                    )
                    self._tasks[task] = execution
                    await execution.run(control)
            return True
        except* Superseded:
            logger.info("Run %s was taken over.", run_id)
        except* Unreadable as unreadable:
            # It goes back in the queue as a dropped run, until a newer replica draws it.
            what = unreadable.exceptions[0]
            logger.warning("Run %s holds %s, and is left for a newer Toolwire.", run_id, what)
        except* WrongKey:
            logger.warning(
                "Run %s is encrypted with a key that this server lacks, and is left for one that "
                "has it. Add that key to secret_key (TOOLWIRE_SECRET_KEY), or cancel the run.",
                run_id,
            )
        except* (Stalled, Exception):
            logger.exception("Run %s cannot be stored, and will be tried again.", run_id)
            await self._crash_loops.clear(run_id, task)
        return False

    async def _claim(self, run_id: str, task: "asyncio.Task[None]") -> Claim | None:
        """None if the run has ended."""
        database, epoch = self._database, 0
        while True:
            claim = partial(
                journal.claim, keys=database.keys, run_id=run_id, epoch=epoch, replica_id=self._id
            )
            found = await persistently(partial(database.write, claim))
            if not isinstance(found, int):
                return found
            await persistently(lambda: self.workflows.require_readable(run_id))
            await self._crash_loops.admit(run_id, task)
            # A replica that froze just before this point must not take the run back.
            if not await persistently(lambda: self.workflows.mine([run_id])):
                raise Superseded
            epoch = found

    async def _adopt(self) -> None:
        if not self.is_leaving:
            await self._lease.take_over(self.workflows)
            age = self._lease.interval
            await start_stragglers(self._database, self.workflows, self._app, age)

    async def _requeue_dropped(self) -> None:
        """Finds runs that DBOS has down as this replica's, but that no task here carries out."""
        # In an outage this fails at once, where DBOS would keep a thread trying.
        await self._database.read(lambda connection: connection.scalar(sa.select(1)))
        dropped = set(await self.workflows.mine()) - self._held.keys()
        # At one sighting, a run may only be about to begin or end.
        twice, self._dropped = dropped & self._dropped, dropped - self._dropped
        if twice:
            await self.workflows.hand_over(list(twice))

    async def _cancel_all(self) -> None:
        tasks = [*self._at_work(), *self._periodic_tasks]
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks, timeout=_UNWIND_SECONDS)


def _spawn(work: Coroutine[Any, Any, None], among: set["asyncio.Task[None]"]) -> None:
    task = asyncio.create_task(work, context=contextvars.Context())
    among.add(task)
    task.add_done_callback(among.discard)
