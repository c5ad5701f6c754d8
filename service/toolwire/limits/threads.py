"""Threads for blocking code. A scope takes a whole one, so that all its steps share it."""

import asyncio
import contextvars
import sys
import time
from collections import defaultdict, deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from math import inf
from typing import Any, NamedTuple, TypeVar

from toolwire.errors import Code, Failure
from toolwire.limits.capacity import CallerKey, Capacity

T = TypeVar("T")

# How many calls say how long the next will take.
_SAMPLES = 64
# The part of a call's time that is kept for its reply, and the chance of being late that is borne.
_MARGIN = 0.1


class _Waiter(NamedTuple):
    since: float
    deadline: float


class ThreadPool:
    """One tool's threads. Tools share none, so one that is stuck starves no other.

    The callers that wait take turns. A call that has waited too long to finish in time is refused,
    or under overload every call would begin at its last moment, and none would succeed.
    """

    def __init__(self, name: str, size: int, *, may_refuse: bool = True) -> None:
        self._name = name
        self._size = size
        self._threads: list[Thread] = []
        self._idle: list[Thread] = []
        self._taken_at: dict[Thread, float] = {}
        self._durations: deque[float] = deque(maxlen=_SAMPLES)
        full = f"Every thread of {name} is busy, and its queue is full."
        self._slots = Capacity(4 * size if may_refuse else sys.maxsize, full, "THREADS_BUSY")
        self._queues: dict[CallerKey, dict[asyncio.Future[Thread | None], _Waiter]] = {}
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
        thread = self._idle.pop() if self._idle else await self._wait(caller_key, deadline)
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

    async def _wait(self, caller_key: CallerKey, deadline: float) -> "Thread":
        slot, now = self._slots.take(caller_key), time.monotonic()
        turn: asyncio.Future[Thread | None] = asyncio.get_running_loop().create_future()
        self._queues.setdefault(caller_key, {})[turn] = _Waiter(now, deadline)
        try:
            async with asyncio.timeout(None if deadline == inf else deadline - now):
                thread = await turn
        except BaseException:
            if turn.done() and not turn.cancelled() and (unused := turn.result()):
                self._hand_on(unused)
            raise
        finally:
            slot.release()
            self._leave_queue(caller_key, turn)
        if thread is None:
            message = f"{self._name} is too busy to finish this call in time, so nothing ran."
            raise Failure(Code.OVERLOADED, message, reason="THREADS_BUSY", retry_after=1)
        return thread

    def _leave_queue(self, caller_key: CallerKey, turn: "asyncio.Future[Thread | None]") -> None:
        if self._queues.get(caller_key, {}).pop(turn, None) and not self._queues[caller_key]:
            del self._queues[caller_key]

    def _take_back(self, thread: "Thread") -> None:
        self._durations.append(time.monotonic() - self._taken_at.pop(thread))
        self._hand_on(thread)

    def _hand_on(self, thread: "Thread") -> None:
        while self._queues:
            caller_key = next(iter(self._queues))
            turn, waiter = next(iter(self._queues[caller_key].items()))
            self._leave_queue(caller_key, turn)
            if turn.cancelled():
                continue
            if self._has_waited_too_long(waiter):
                turn.set_result(None)
                continue
            if caller_key in self._queues:
                self._queues[caller_key] = self._queues.pop(caller_key)
            return turn.set_result(thread)
        self._idle.append(thread)

    def _has_waited_too_long(self, waiter: _Waiter) -> bool:
        """Whether many recent calls would fit the time that it had, but not what is left."""
        had = waiter.deadline - waiter.since
        left = waiter.deadline - time.monotonic() - _MARGIN * had
        late = sum(left < duration <= had for duration in self._durations)
        return had < inf and late > _MARGIN * len(self._durations)

    def close(self) -> None:
        for thread in self._threads:
            thread.close()
        for pool in self.lenders.values():
            pool.close()


class Thread:
    def __init__(self, name: str, on_release: Callable[["Thread"], None]) -> None:
        self._executor = ThreadPoolExecutor(1, thread_name_prefix=f"toolwire-{name}")
        self._on_release = on_release

    async def run(self, function: Callable[[], Any], context: contextvars.Context) -> Any:
        loop = asyncio.get_running_loop()
        future = loop.run_in_executor(self._executor, context.run, _capture, function)
        cancelled = None
        # A thread cannot be interrupted, so its scope stays open until it returns.
        while not future.done():
            try:
                await asyncio.shield(future)
            except asyncio.CancelledError as error:
                cancelled = error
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
