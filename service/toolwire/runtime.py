"""A started app: what every edge talks to."""

from contextlib import AsyncExitStack
from typing import Self

from toolwire.agents.runner import Runner
from toolwire.app import AppDefinition
from toolwire.readiness import Readiness
from toolwire.settings import Settings
from toolwire.tooling.invoker import Invoker
from toolwire.tooling.scopes import Services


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

    async def __aenter__(self) -> Self:
        await self._stack.enter_async_context(self._services)
        self._stack.push_async_callback(self.invoker.close)
        self._stack.push_async_callback(self.runner.close)
        self._stack.callback(self.readiness.close)
        await self.runner.start()
        return self

    async def __aexit__(self, *details: object) -> None:
        await self._stack.aclose()
