"""Threads for blocking code. A scope takes a whole one, so that all its steps share it."""

import asyncio
import contextvars
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from math import inf
from typing import Any

from toolwire.errors import Code, Failure


class ThreadPool:
    """One tool's threads. Tools share none, so one that is stuck starves no other."""

    def __init__(self, name: str, size: int, waiting_per_thread: float = 4) -> None:
        self._name = name
        self._free = asyncio.Semaphore(size)
        self._places_in_queue = size * waiting_per_thread
        self._threads: list[Thread] = []
        self._idle: list[Thread] = []
        # For calls that only borrow a thread, by the factory that they borrow it for. Most give it
        # back at once, so any number may wait. With threads of its own, a factory that blocks on
        # a connection cannot keep the call that has the connection from its next step.
        self.lenders = defaultdict[object, ThreadPool](lambda: ThreadPool(name, size, inf))

    async def acquire(self) -> "Thread":
        if not self._places_in_queue:
            message = f"Every thread of {self._name} is busy, and its queue is full."
            raise Failure(Code.OVERLOADED, message, reason="THREADS_BUSY", retry_after=1)
        self._places_in_queue -= 1
        try:
            await self._free.acquire()
        finally:
            self._places_in_queue += 1
        if self._idle:
            return self._idle.pop()
        self._threads.append(Thread(self._name, self._take_back))
        return self._threads[-1]

    def _take_back(self, thread: "Thread") -> None:
        self._idle.append(thread)
        self._free.release()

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
        result, failure = future.result()
        if failure := failure or cancelled:
            raise failure
        return result

    def release(self) -> None:
        self._on_release(self)

    def close(self) -> None:
        self._executor.shutdown(wait=False)


def _capture(function: Callable[[], Any]) -> tuple[Any, BaseException | None]:
    # A future mishandles some exceptions, StopIteration among them, so they travel as values.
    try:
        return function(), None
    except BaseException as error:
        return None, error
