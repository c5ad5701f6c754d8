"""What a run is doing right now: the part that a cancellation or its timeout cuts short."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from toolwire.agents.budget import exceeded
from toolwire.durable.journal import Journal, Superseded
from toolwire.errors import Code, Failure
from toolwire.telemetry.logs import conceal
from toolwire.telemetry.spans import current_run_id
from toolwire.tooling.call import Caller

T = TypeVar("T")


class Work:
    """Stopping fails the steps, and leaves the loop alone.

    The loop so replays every finished step first, and ends with its whole transcript.
    """

    def __init__(self, journal: Journal, caller: Caller, timeout: float | None) -> None:
        self._journal = journal
        self._caller = caller
        self._timeout = timeout or math.inf
        self.stop_reason: Failure | None = None
        self._tasks: set[asyncio.Task[Any]] = set()
        self._busy = 0
        self._counted_until = 0.0
        self._timer: asyncio.TimerHandle | None = None

    def stop(self, reason: Failure) -> None:
        if self.stop_reason is None:
            self.stop_reason = reason
            for task in self._tasks:
                task.cancel()

    async def outcome_of(self, action: Callable[[], Awaitable[T]]) -> T | Failure:
        """Raises only the caller's own cancellation, or `Superseded`."""

        async def guarded() -> T | Failure:
            try:
                return await action()
            except Failure as failure:
                return failure
            except BaseException as error:
                if isinstance(error, Superseded) or task.cancelling():
                    raise
                return conceal(error, Code.INTERNAL, f"Run {current_run_id.get()} failed.")

        if self.stop_reason:
            return self.stop_reason
        task: asyncio.Task[T | Failure] = asyncio.create_task(guarded())
        self._tasks.add(task)
        try:
            await asyncio.wait([task])
        finally:
            self._tasks.remove(task)
            task.cancel()
        return self.stop_reason if task.cancelled() and self.stop_reason else task.result()

    @contextmanager
    def on_the_clock(self) -> Iterator[None]:
        """The timeout counts the time of models and tools, and not that of waits or outages."""
        self._count(+1)
        try:
            yield
        finally:
            self._count(-1)

    def _count(self, change: int) -> None:
        now = time.monotonic()
        if self._busy:
            self._journal.worked_seconds += now - self._counted_until
        self._busy, self._counted_until = self._busy + change, now
        if self._timer:
            self._timer.cancel()
        if self._busy and (left := self._timeout - self._journal.worked_seconds) < math.inf:
            self._caller.deadline = now + left
            reason = exceeded("TIMEOUT", f"{self._timeout:g} s")
            self._timer = asyncio.get_running_loop().call_later(left, self.stop, reason)
