"""Starts runs, once it is sure that they can start."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager

from toolwire.agents.definition import AgentDefinition
from toolwire.agents.limits import Limits
from toolwire.agents.live import LiveRun
from toolwire.auth import Principal, authorise, holds
from toolwire.errors import Code, Failure, listing, quote
from toolwire.models import Message
from toolwire.settings import Settings
from toolwire.tooling.call import Caller
from toolwire.tooling.definition import name_key
from toolwire.tooling.invoker import Invoker
from toolwire.tooling.scopes import Scope, Services
from toolwire.tooling.threads import ThreadPool

_CLOSE_SECONDS = 5


class Runner:
    def __init__(
        self,
        agents: Mapping[str, AgentDefinition],
        invoker: Invoker,
        services: Services,
        settings: Settings,
    ) -> None:
        self._agents = agents
        self._invoker = invoker
        self._services = services
        self._pool = ThreadPool("instructions", settings.threads_per_tool)
        self._runs: set[LiveRun] = set()

    @asynccontextmanager
    async def run(
        self, name: str, input: str, history: Sequence[Message], limits: Limits, caller: Caller
    ) -> AsyncIterator[LiveRun]:
        """Raises `Failure` if the run cannot start. Leaving the block cancels it."""
        agent = self.resolve(name, caller.principal)
        if not input.strip():
            raise Failure(Code.INPUT_REQUIRED, "Give the agent some input.")
        if fault := next(limits.faults(), None):
            raise Failure(Code.INVALID_REQUEST, f"limits.{fault}")
        agent.model.check()
        run = LiveRun(
            agent=agent,
            input=input,
            history=history,
            limits=agent.limits.lowered_to(limits),
            caller=caller,
            invoker=self._invoker,
            instructions_scope=Scope(self._services, self._pool, {Principal: caller.principal}),
        )
        self._runs.add(run)
        run.task.add_done_callback(lambda _: self._runs.discard(run))
        try:
            yield run
        finally:
            run.stop(Failure(Code.RUN_CANCELLED, "The caller left."))

    def resolve(self, name: str, principal: Principal) -> AgentDefinition:
        """Finds an agent that the principal may run."""
        if (agent := self._agents.get(name_key(name))) is None:
            names = listing(agent.name for agent in self.visible(principal))
            raise Failure(
                Code.AGENT_NOT_FOUND, f"No agent is named {quote(name)}. Agents: {names}."
            )
        authorise(principal, agent.scopes, agent.name)
        return agent

    def visible(self, principal: Principal) -> list[AgentDefinition]:
        return [agent for agent in self._agents.values() if holds(principal, agent.scopes)]

    async def stop_runs(self) -> None:
        """Ends every run with a final event."""
        for run in self._runs:
            run.stop(Failure(Code.UNAVAILABLE, "The server is stopping.", reason="SHUTTING_DOWN"))
        if self._runs:
            await asyncio.wait([run.task for run in self._runs], timeout=_CLOSE_SECONDS)

    async def close(self) -> None:
        await self.stop_runs()
        self._pool.executor.shutdown(wait=False)
        for agent in self._agents.values():
            await agent.model.aclose()
