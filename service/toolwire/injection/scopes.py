"""Builds services when they are first needed, and tears them down with their scope.

Blocking code runs off the event loop, on a thread that its scope holds.
"""

import asyncio
import contextvars
import inspect
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, AbstractContextManager, closing
from functools import partial
from math import inf
from types import TracebackType
from typing import Any, Self

from toolwire.errors import Code, Failure, Problems, StartupError
from toolwire.injection.factories import Factory, Graph
from toolwire.telemetry.logs import logger

Teardown = Callable[..., Awaitable[object]]


class ThreadPool:
    """One tool's threads. Tools share none, so one that is stuck starves no other."""

    def __init__(self, name: str, size: int, waiting_per_thread: float = 4) -> None:
        self.executor = ThreadPoolExecutor(size, thread_name_prefix=f"toolwire-{name}")
        self.free = asyncio.Semaphore(size)
        self._name = name
        self._places_in_queue = size * waiting_per_thread
        # Most constructors end at once, so any number of calls may wait for one. Each class has
        # threads of its own, so one that blocks keeps no call from its next step.
        self.of_constructor = defaultdict[object, ThreadPool](lambda: ThreadPool(name, size, inf))

    async def acquire(self) -> None:
        if not self._places_in_queue:
            message = f"Every thread of {self._name} is busy, and its queue is full."
            raise Failure(Code.OVERLOADED, message, reason="THREADS_BUSY", retry_after=1)
        self._places_in_queue -= 1
        try:
            await self.free.acquire()
        finally:
            self._places_in_queue += 1

    def close(self) -> None:
        for pool in (self, *self.of_constructor.values()):
            pool.executor.shutdown(wait=False)


class _ThreadHold:
    """One scope's right to a thread, held from its first blocking step until it closes.

    Were it given up between steps, calls that block on a connection could take every thread
    from the call that has yet to return one.
    """

    def __init__(self, pool: ThreadPool) -> None:
        self._pool = pool
        self.is_held = False

    async def run(
        self, function: Callable[[], Any], context: contextvars.Context | None = None
    ) -> Any:
        if not self.is_held:
            await self._pool.acquire()
            self.is_held = True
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

    def close(self) -> None:
        if self.is_held:
            self.is_held = False
            self._pool.free.release()


def _capture(function: Callable[[], Any]) -> tuple[Any, BaseException | None]:
    # A future mishandles some exceptions, StopIteration among them, so they travel as values.
    try:
        return function(), None
    except BaseException as error:
        return None, error


class Scope:
    """The lifetime of some services: one call, or the whole app."""

    def __init__(self, graph: Graph, pool: ThreadPool, outer: "Scope | None" = None) -> None:
        self.closing = False
        self._graph = graph
        self._pool = pool
        self._outer = outer
        self._services: dict[Any, Any] = {}
        self._teardowns: list[Teardown] = []
        self._thread = _ThreadHold(pool)
        # A constructor takes the scope's thread only if later work will need that anyway.
        self.will_block = outer is None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(
        self, _: type[BaseException] | None, error: BaseException | None, __: TracebackType | None
    ) -> None:
        """Tears down in reverse order, raising the failure so far at each generator's `yield`.

        An ExitStack would let one generator swallow the failure, and the next would then commit
        the transaction of a failed call.
        """
        self.closing = True
        failure = error
        while self._teardowns:
            details = (type(failure), failure, failure.__traceback__) if failure else (None,) * 3
            try:
                await self._teardowns.pop()(*details)
            except BaseException as raised:
                failure = raised
        self._thread.close()
        if failure is not None and failure is not error:
            raise failure

    def for_call(self, pool: ThreadPool, given: Mapping[Any, Any]) -> "Scope":
        scope = Scope(self._graph, pool, self)
        scope._services |= given
        return scope

    async def start_app(self, given: Mapping[Any, Any]) -> None:
        """Builds the app-scoped services, or raises a StartupError for all that fail."""
        self._services |= given
        problems = Problems()
        failed: set[Any] = set()
        for factory in self._graph.in_build_order():
            if any(need.type in failed for need in factory.needs):
                failed.add(factory.provides)
            elif factory.scope == "app":
                try:
                    await self._get(factory.provides)
                except Exception as error:
                    logger.debug("%s failed.", factory.name, exc_info=True)
                    cause = f"{factory.name} failed: {type(error).__name__}: {error}"
                    problems.add(str(error) if isinstance(error, StartupError) else cause)
                    failed.add(factory.provides)
        problems.raise_if_any()

    async def _get(self, key: Any) -> Any:
        """Needs no lock: the app's services are built at start-up, and a call's one at a time."""
        if key not in self._services:
            if self._outer and self._graph.scope_of(key) == "app":
                return await self._outer._get(key)
            self._services[key] = await self.build(self._graph.factories[key])
        return self._services[key]

    async def build(self, factory: Factory, arguments: Mapping[str, Any] = {}) -> Any:
        """Calls a factory with these arguments, and with the services that it needs."""
        arguments = dict(arguments)
        for need in factory.needs:
            if self._graph.supplies(need):
                arguments[need.parameter] = await self._get(need.type)
        make = partial(factory.make, **arguments)
        match factory.kind:
            case "instant":
                return make()
            case "constructor" if not (self.will_block or self._thread.is_held):
                with closing(_ThreadHold(self._pool.of_constructor[factory.make])) as briefly:
                    return await briefly.run(make)
            case "constructor" | "blocking":
                result = await self._thread.run(make)
                # A plain decorator hides that the function under it is async.
                return await result if inspect.iscoroutine(result) else result
            case "context":
                return await self._enter_in_thread(make())
            case "async":
                return await make()
            case "async_context":
                return await self._enter(make())

    async def _enter(self, manager: AbstractAsyncContextManager[Any]) -> Any:
        value = await manager.__aenter__()
        self._teardowns.append(manager.__aexit__)
        return value

    async def _enter_in_thread(self, manager: AbstractContextManager[Any]) -> Any:
        # Both halves share a context, so that the second can reset what the first set.
        context = contextvars.copy_context()

        def leave(*details: Any) -> Awaitable[object]:
            return self._thread.run(partial(manager.__exit__, *details), context)

        def enter() -> Any:
            value = manager.__enter__()
            # Added here, since a call that is cancelled meanwhile never gets the value.
            self._teardowns.append(leave)
            return value

        return await self._thread.run(enter, context)
