"""A started app: what every edge talks to."""

from contextlib import AsyncExitStack
from typing import TYPE_CHECKING, Self

from toolwire.agents.runner import Runner
from toolwire.app import AppDefinition
from toolwire.extras import require_extra
from toolwire.readiness import Readiness
from toolwire.settings import Settings
from toolwire.tooling.invoker import Invoker
from toolwire.tooling.scopes import Services

if TYPE_CHECKING:
    from toolwire.durable.runs import DurableRuns


class Runtime:
    """Entering builds the app's services. Leaving waits for calls, then closes the services."""

    def __init__(self, app: AppDefinition, settings: Settings) -> None:
        self.app = app
        self.settings = settings
        self._services = Services(app.graph)
        self.invoker = Invoker(app.tools, self._services, settings)
        self.runner = Runner(
            app.agents, self.invoker, self._services, settings, app.declared_agents
        )
        self.readiness = Readiness(app.readiness_checks, self._services)
        self._stack = AsyncExitStack()
        self.durable: DurableRuns | None = None

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as stack:
            await stack.enter_async_context(self._services)
            stack.push_async_callback(self.invoker.close)
            stack.push_async_callback(self.runner.close)
            stack.callback(self.readiness.close)
            await self.runner.start()
            if self.settings.database:
                self.durable = await stack.enter_async_context(self._durable_runs())
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *details: object) -> None:
        await self._stack.aclose()

    async def hand_over(self) -> None:
        """Leaves the durable runs to other replicas, and ends their watches."""
        if self.durable:
            await self.durable.hand_over()

    def _durable_runs(self) -> "DurableRuns":
        require_extra("durable")
        from toolwire.durable.runs import DurableRuns  # Slow to import.

        return DurableRuns(self.app.name, self.runner, self.invoker, self.settings)
