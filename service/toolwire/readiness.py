"""Whether the app can do its work, by the checks that it registered."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from toolwire.auth import ANONYMOUS, Principal
from toolwire.telemetry.logs import logger
from toolwire.tooling.factories import Factory
from toolwire.tooling.scopes import Scope, Services
from toolwire.tooling.threads import ThreadPool

_CHECK_SECONDS = 3


class Readiness:
    def __init__(self, checks: Sequence[Factory], services: Services) -> None:
        self._checks = checks
        self._services = services
        self._pool = ThreadPool("readiness", len(checks) or 1)
        self._running: dict[Factory, asyncio.Task[str | None]] = {}
        self._faults: dict[str, str] = {}

    async def is_ready(self) -> bool:
        for check in self._checks:
            # A check that is stuck is not started again beside itself.
            if check not in self._running or self._running[check].done():
                self._running[check] = asyncio.create_task(self._fault_of(check))
        if self._running:
            await asyncio.wait(self._running.values(), timeout=_CHECK_SECONDS)
        faults = {
            check.name: fault
            for check, task in self._running.items()
            if (fault := task.result() if task.done() else "it takes too long")
        }
        if faults.keys() != self._faults.keys():
            report = "; ".join(f"{name}: {fault}" for name, fault in faults.items())
            logger.warning("%s", f"Not ready. {report}" if faults else "Ready again.")
        self._faults = faults
        return not faults

    async def watch(self, interval: float, report: Callable[[bool], Awaitable[None]]) -> None:
        while self._checks:
            await asyncio.sleep(interval)
            await report(await self.is_ready())

    async def _fault_of(self, check: Factory) -> str | None:
        scope = Scope(self._services, self._pool, {Principal: ANONYMOUS})
        try:
            async with asyncio.timeout(_CHECK_SECONDS), scope:
                result = await scope.build(check)
        except Exception as error:
            return f"{type(error).__name__}: {error}"
        return None if result is None or result else f"it returned {result!r}"

    def close(self) -> None:
        for task in self._running.values():
            task.cancel()
        self._pool.executor.shutdown(wait=False)
