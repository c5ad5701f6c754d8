"""Runs blocking code off the event loop."""

import asyncio
import contextvars
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from toolwire.errors import Code, Failure

# How many calls may wait for each thread before more are refused.
_WAITING_PER_THREAD = 4


class ThreadPool:
    """One tool's threads. Tools share none, so one that is stuck starves no other."""

    def __init__(self, name: str, size: int) -> None:
        self.executor = ThreadPoolExecutor(size, thread_name_prefix=f"toolwire-{name}")
        self._name = name
        self._free = asyncio.Semaphore(size)
        self._places_in_queue = size * _WAITING_PER_THREAD

    async def acquire(self) -> None:
        if not self._places_in_queue:
            message = f"Every thread of {self._name} is busy, and its queue is full."
            raise Failure(Code.OVERLOADED, message, reason="THREADS_BUSY", retry_after=1)
        self._places_in_queue -= 1
        try:
            await self._free.acquire()
        finally:
            self._places_in_queue += 1

    def release(self) -> None:
        self._free.release()


class Lease:
    """One scope's right to a thread, held from its first blocking step until it closes.

    Were it given up between steps, calls that block on a connection could take every thread
    from the call that has yet to return one.
    """

    def __init__(self, pool: ThreadPool) -> None:
        self._pool = pool
        self._held = False

    async def run(
        self, function: Callable[[], Any], context: contextvars.Context | None = None
    ) -> Any:
        if not self._held:
            await self._pool.acquire()
            self._held = True
        context = contextvars.copy_context() if context is None else context
        loop = asyncio.get_running_loop()
        future = loop.run_in_executor(self._pool.executor, context.run, _capture, function)
        cancelled = None
        # A thread cannot be interrupted, so its scope stays open until it returns.
        while not future.done():
            try:
                await asyncio.shield(future)
            except asyncio.CancelledError as error:
                cancelled = error
        result, failure = future.result()
        if failure := failure or cancelled:
            raise failure
        return result

    def release(self) -> None:
        if self._held:
            self._held = False
            self._pool.release()


def _capture(function: Callable[[], Any]) -> tuple[Any, BaseException | None]:
    # A future mishandles some exceptions, StopIteration among them, so they travel as values.
    try:
        return function(), None
    except BaseException as error:
        return None, error
