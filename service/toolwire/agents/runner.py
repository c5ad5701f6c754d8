"""Starts runs, once it is sure that they can start."""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any

from toolwire.access.identity import Principal, authorise, holds
from toolwire.agents.budget import Budget, Limits
from toolwire.agents.definition import Agent, AgentDefinition
from toolwire.agents.delegation import Delegation, enclosing_run
from toolwire.agents.events import RunCompleted, RunFailed, ToolCallStarted
from toolwire.agents.live import LiveRun
from toolwire.agents.transcript import check_history
from toolwire.errors import Code, Failure
from toolwire.injection.factories import Need
from toolwire.injection.scopes import Scope, Services
from toolwire.injection.threads import ThreadPool
from toolwire.models import Message
from toolwire.settings import Settings
from toolwire.text import listing, quote
from toolwire.tooling.call import Caller
from toolwire.tooling.context import ToolContext
from toolwire.tooling.definition import name_key
from toolwire.tooling.invoker import Invoker

_CLOSE_SECONDS = 5


class Runner:
    def __init__(
        self,
        agents: Mapping[str, AgentDefinition],
        invoker: Invoker,
        services: Services,
        settings: Settings,
        declared: Mapping[Agent, AgentDefinition],
    ) -> None:
        self._agents = agents
        self._declared = declared
        self._invoker = invoker
        self._services = services
        self._pool = ThreadPool("instructions", settings.threads_per_tool)
        self._max_runs = settings.max_concurrent_runs
        self._runs: dict[str, LiveRun] = {}

    async def start(self) -> None:
        """Connects the tools that `as_tool` made, if the app has any."""
        needs = [Need("delegation", Delegation, optional=True)]
        for delegation in (await Scope(self._services, self._pool, {}).resolve(needs)).values():
            delegation.run = self._run_as_tool

    def run(
        self, name: str, input: str, history: Sequence[Message], limits: Limits, caller: Caller
    ) -> AbstractAsyncContextManager[LiveRun]:
        """Raises `Failure` if the run cannot start. Leaving the block cancels it."""
        agent = self.admit(name, input, limits, caller.principal)
        check_history(history)
        if len(self._runs) >= self._max_runs:
            message = f"The server is at its limit of {self._max_runs} runs at a time."
            raise Failure(Code.OVERLOADED, message, reason="TOO_MANY_RUNS", retry_after=1)
        return self._running(agent, input, history, Budget(agent.limits.lowered_to(limits)), caller)

    def admit(self, name: str, input: str, limits: Limits, principal: Principal) -> AgentDefinition:
        """The checks that a run must pass to start, whether it is live or durable."""
        agent = self.resolve(name, principal)
        if fault := next(limits.faults(), None):
            raise Failure(Code.INVALID_REQUEST, f"limits.{fault}")
        _check_start(agent, input)
        return agent

    async def instructions_of(self, agent: AgentDefinition, principal: Principal) -> str:
        scope = Scope(self._services, self._pool, {Principal: principal})
        async with scope:
            instructions = await scope.build(agent.instructions)
        return str(instructions)

    @asynccontextmanager
    async def _running(
        self,
        agent: AgentDefinition,
        input: str,
        history: Sequence[Message],
        budget: Budget,
        caller: Caller,
    ) -> AsyncIterator[LiveRun]:
        run = LiveRun(
            agent=agent,
            input=input,
            history=history,
            budget=budget,
            caller=caller,
            invoker=self._invoker,
            instructions=lambda: self.instructions_of(agent, caller.principal),
        )
        self._runs[run.run_id] = run
        run.task.add_done_callback(lambda _: self._runs.pop(run.run_id))
        try:
            yield run
        finally:
            run.stop(Failure(Code.RUN_CANCELLED, "The caller left."))

    async def _run_as_tool(self, declared: Agent, input: str, context: ToolContext) -> Any:
        """Runs inside the tool's call, so the spans nest and cancelling the call ends the run."""
        agent = self._declared[declared]
        outer_budget, outer_caller = enclosing_run.get() or (None, Caller())
        budget = Budget(agent.limits, outer_budget)
        caller = Caller(
            principal=context.principal,
            deadline=time.monotonic() + context.time_remaining(),
            lanes=outer_caller.lanes,
        )
        try:
            _check_start(agent, input)
            async with self._running(agent, input, (), budget, caller) as run:
                async for entry in run:
                    match entry.event:
                        case ToolCallStarted(tool_name=name):
                            context.report_progress(f"{agent.name} is calling {name}.")
                        case RunCompleted(text):
                            return agent.output.parse(text) if agent.output else text
                        case RunFailed(error):
                            raise error
        except Failure as failure:
            raise Failure(
                Code.TOOL_EXECUTION_FAILED,
                f"The {agent.name} agent failed with {failure.code}. {failure.message}",
                reason=failure.reason,
                status=failure.status,
                retry_after=failure.retry_after,
            ) from failure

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
        for run in self._runs.values():
            run.stop(Failure(Code.UNAVAILABLE, "The server is stopping.", reason="SHUTTING_DOWN"))
        if self._runs:
            await asyncio.wait([run.task for run in self._runs.values()], timeout=_CLOSE_SECONDS)

    async def close(self) -> None:
        await self.stop_runs()
        self._pool.executor.shutdown(wait=False)
        for agent in self._declared.values():
            await agent.model.aclose()


def _check_start(agent: AgentDefinition, input: str) -> None:
    if not input.strip():
        raise Failure(Code.INPUT_REQUIRED, "Give the agent some input.")
    agent.model.check()
