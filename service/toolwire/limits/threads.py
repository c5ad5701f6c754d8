"""Threads for blocking code. A scope takes a whole one, so that all its steps run on it."""

import asyncio
import contextvars
import sys
import time
from collections import defaultdict, deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from math import inf
from typing import Any, TypeVar

from toolwire.errors import Code, Failure
from toolwire.limits.capacity import CallerKey, Capacity
from toolwire.limits.fair_queue import FairQueue, Waiter

T = TypeVar("T")

# How many calls say how long the next will take.
_SAMPLES = 64
# The part of a call's time that is kept for its reply, and the chance of being late that is borne.
_MARGIN = 0.1


class ThreadPool:
    """One tool's threads. Each tool has its own, so one that is stuck starves no other.

    A call that has waited too long to finish in time is refused, or under overload every call
    would begin at its last moment, and none would succeed.
    """

    def __init__(self, name: str, size: int, *, may_refuse: bool = True) -> None:
        self._name = name
        self._size = size
        self._threads: list[Thread] = []
        self._idle: list[Thread] = []
        self._taken_at: dict[Thread, float] = {}
        self._durations: deque[float] = deque(maxlen=_SAMPLES)
        full = f"Every thread of {name} is busy, and its queue is full."
        length = Capacity(4 * size if may_refuse else sys.maxsize, full, "THREADS_BUSY")
        self._queue = FairQueue(length, self._hand_on)
        # For calls that only borrow a thread, by the factory that they borrow it for. Most give it
        # back at once, so any number may wait. With threads of its own, a factory that blocks on
        # a connection cannot keep the call that has the connection from its next step.
        self.lenders = defaultdict[object, ThreadPool](
            lambda: ThreadPool(name, size, may_refuse=False)
        )

    async def acquire(self, caller_key: CallerKey = ("", ""), deadline: float = inf) -> "Thread":
        """Raises `Overloaded`, or at the deadline `TimeoutError`."""
        if not self._idle and len(self._threads) < self._size:
            self._threads.append(Thread(self._name, self._take_back))
            self._idle.append(self._threads[-1])
        if self._idle:
            thread = self._idle.pop()
        else:
            async with asyncio.timeout(None if deadline == inf else deadline - time.monotonic()):
                thread = await self._queue.wait(caller_key, deadline)
        self._taken_at[thread] = time.monotonic()
        return thread

    async def run(self, caller_key: CallerKey, function: Callable[[], T]) -> T:
        """Takes a thread for just this function."""
        thread = await self.acquire(caller_key)
        try:
            result: T = await thread.run(function, contextvars.copy_context())
            return result
        finally:
            thread.release()

    def _take_back(self, thread: "Thread") -> None:
        self._durations.append(time.monotonic() - self._taken_at.pop(thread))
        self._hand_on(thread)

    def _hand_on(self, thread: "Thread") -> None:
        while waiter := self._queue.first():
            if not self._has_waited_too_long(waiter):
                return self._queue.grant(waiter, thread)
            message = f"{self._name} is too busy to finish this call in time, so nothing ran."
            refusal = Failure(Code.OVERLOADED, message, reason="THREADS_BUSY", retry_after=1)
            self._queue.refuse(waiter, refusal)
        self._idle.append(thread)

    def _has_waited_too_long(self, waiter: "Waiter[Thread]") -> bool:
        """Whether many recent calls would fit the time that it had, but not what is left."""
        had = waiter.deadline - waiter.since
        left = waiter.deadline - time.monotonic() - _MARGIN * had
        if had == inf or max(self._durations) <= left:
            return False
        late = sum(left < duration <= had for duration in self._durations)
        return late > _MARGIN * len(self._durations)

    def close(self) -> None:
        for thread in self._threads:
            thread.close()
        for pool in self.lenders.values():
            pool.close()


class Thread:
    def __init__(self, name: str, on_release: Callable[["Thread"], None]) -> None:
        self._executor = ThreadPoolExecutor(1, thread_name_prefix=f"toolwire-{name}")
        self._on_release = on_release
        # The function that it is running, if any.
        self.work: asyncio.Future[Any] | None = None

    async def run(self, function: Callable[[], Any], context: contextvars.Context) -> Any:
        loop = asyncio.get_running_loop()
        self.work = future = loop.run_in_executor(self._executor, context.run, _capture, function)
        cancelled = None
        # A thread cannot be interrupted, so its scope stays open until it returns.
        while not future.done():
            try:
                await asyncio.shield(future)
            except asyncio.CancelledError as error:
                cancelled = error
        self.work = None
        result, failure = future.result().pop()
        try:
            if failure := failure or cancelled:
                raise failure
            return result
        finally:
            # A traceback holds this frame, and a cycle would keep the call's payload in memory.
            del failure, cancelled

    def release(self) -> None:
        self._on_release(self)

    def close(self) -> None:
        self._executor.shutdown(wait=False)


def _capture(function: Callable[[], Any]) -> list[tuple[Any, BaseException | None]]:
    # A future mishandles some exceptions, StopIteration among them, so they travel as values.
    # Their tracebacks lead back to the future, so they travel in a list that is then emptied.
    try:
        return [(function(), None)]
    except BaseException as error:
        return [(None, error)]
