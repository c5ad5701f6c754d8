"""Builds services and tears them down: dishka resolves and caches, and a `Scope` does the rest."""

import contextvars
import inspect
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from functools import partial
from types import TracebackType
from typing import Any, Self

import dishka

from toolwire.errors import Problems, StartupError
from toolwire.injection.factories import Factory, Need
from toolwire.injection.graph import BUILT_IN, Graph
from toolwire.injection.threads import Lease, ThreadPool
from toolwire.telemetry.logs import logger

Teardown = Callable[..., Awaitable[object]]


class Scope:
    """The lifetime of some services: one call, or the whole app."""

    def __init__(self, services: "Services", pool: ThreadPool, given: Mapping[Any, Any]) -> None:
        self.thread = Lease(pool)
        self.closing = False
        self._services = services
        self._given = given
        self._container: dishka.AsyncContainer | None = None
        self._teardowns: list[Teardown] = []

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(
        self, _: type[BaseException] | None, error: BaseException | None, __: TracebackType | None
    ) -> None:
        """Tears down in reverse order, raising the failure so far at each generator's `yield`.

        dishka would resume a generator as if all went well, and an ExitStack would let one
        swallow the failure. Either could commit the transaction of a failed call.
        """
        self.closing = True
        failure = error
        while self._teardowns:
            details = (type(failure), failure, failure.__traceback__) if failure else (None,) * 3
            try:
                await self._teardowns.pop()(*details)
            except BaseException as raised:
                failure = raised
        self.thread.release()
        if failure is not None and failure is not error:
            raise failure

    async def resolve(self, needs: Iterable[Need]) -> dict[str, Any]:
        """Builds the arguments for these parameters."""
        arguments = {}
        for need in needs:
            if need.type in self._given:
                arguments[need.parameter] = self._given[need.type]
            elif key := self._services.keys.get(need.type):
                if self._container is None:
                    self._container = self._services.container_for(self, self._given)
                arguments[need.parameter] = await self._container.get(key)
        return arguments

    async def build(self, factory: Factory, **arguments: Any) -> Any:
        """Calls a factory, with services for the parameters that are not given."""
        return await self.call(factory, arguments | await self.resolve(factory.needs))

    async def call(self, factory: Factory, arguments: dict[str, Any]) -> Any:
        match factory.kind:
            case "instant":
                return factory.make(**arguments)
            case "async":
                return await factory.make(**arguments)
            case "blocking":
                result = await self.thread.run(partial(factory.make, **arguments))
                # A plain decorator hides that the function under it is async.
                return await result if inspect.iscoroutine(result) else result
            case "context":
                return await self._enter_in_thread(factory.make(**arguments))
            case "async_context":
                return await self._enter(factory.make(**arguments))

    async def _enter(self, manager: AbstractAsyncContextManager[Any]) -> Any:
        value = await manager.__aenter__()
        self._teardowns.append(manager.__aexit__)
        return value

    async def _enter_in_thread(self, manager: AbstractContextManager[Any]) -> Any:
        # Both halves share a context, so that the second can reset what the first set.
        context = contextvars.copy_context()

        def leave(*details: Any) -> Awaitable[object]:
            return self.thread.run(partial(manager.__exit__, *details), context)

        def enter() -> Any:
            value = manager.__enter__()
            # Added here, since a call that is cancelled meanwhile never gets the value.
            self._teardowns.append(leave)
            return value

        return await self.thread.run(enter, context)


class _AppScope(Scope):
    """Has a type of its own, so that dishka can tell it from a call's scope."""


class Services:
    """A checked graph, in use. Entering builds the app-scoped services and leaving closes them."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._pool = ThreadPool("app", 1)
        self._scope = _AppScope(self, self._pool, {})
        # dishka gives some types meanings of its own, so it sees a plain stand-in for each.
        self.keys: dict[Any, type] = {key: type("Service", (), {}) for key in graph.factories}
        self.keys |= {built_in: built_in for built_in in BUILT_IN}

        provider = dishka.Provider()
        provider.from_context(_AppScope, scope=dishka.Scope.APP)
        for given in (Scope, *BUILT_IN):
            provider.from_context(given, scope=dishka.Scope.REQUEST)
        for factory in graph.factories.values():
            self._register(provider, factory)
        # No lock: app services are built before the first call, and a call builds one at a time.
        self._container = dishka.make_async_container(
            provider, context={_AppScope: self._scope}, lock_factory=None
        )

    def _register(self, provider: dishka.Provider, factory: Factory) -> None:
        needs = [need for need in factory.needs if self._graph.supplies(need)]

        async def build(scope: Scope, *services: Any) -> Any:
            names = (need.parameter for need in needs)
            return await scope.call(factory, dict(zip(names, services, strict=True)))

        # dishka learns what to pass from the signature.
        owner = _AppScope if factory.scope == "app" else Scope
        types = [owner, *(self.keys[need.type] for need in needs)]
        build.__annotations__ = {f"_{i}": key for i, key in enumerate(types)}
        build.__dict__["__signature__"] = inspect.Signature(
            [
                inspect.Parameter(name, inspect.Parameter.POSITIONAL_ONLY, annotation=key)
                for name, key in build.__annotations__.items()
            ]
        )
        scope = dishka.Scope.APP if factory.scope == "app" else dishka.Scope.REQUEST
        provider.provide(build, provides=self.keys[factory.provides], scope=scope)

    def container_for(self, scope: Scope, given: Mapping[Any, Any]) -> dishka.AsyncContainer:
        return self._container({Scope: scope, **given})

    async def __aenter__(self) -> Self:
        try:
            await self._build_app_services()
        except BaseException as error:
            await self.__aexit__(type(error), error, error.__traceback__)
            raise
        return self

    async def _build_app_services(self) -> None:
        problems = Problems()
        failed: set[Any] = set()
        for factory in self._graph.in_build_order():
            if any(need.type in failed for need in factory.needs):
                failed.add(factory.provides)
            elif factory.scope == "app":
                try:
                    await self._container.get(self.keys[factory.provides])
                except Exception as error:
                    logger.debug("%s failed.", factory.name, exc_info=True)
                    cause = f"{factory.name} failed: {type(error).__name__}: {error}"
                    problems.add(str(error) if isinstance(error, StartupError) else cause)
                    failed.add(factory.provides)
        problems.raise_if_any()

    async def __aexit__(self, *details: Any) -> None:
        try:
            await self._scope.__aexit__(*details)
        finally:
            self._pool.executor.shutdown(wait=False)
