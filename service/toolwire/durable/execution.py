"""One replica's go at a stored run. It runs the loop from the top, and is its `Steps`.

A model turn and a tool call are each one DBOS step. A step that finished in an earlier execution
returns what it returned then, so the loop comes to where it was, and goes on from there.
"""

import asyncio
import hashlib
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

from opentelemetry import context
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from toolwire.agents.budget import Budget, Limits, Spending
from toolwire.agents.definition import AgentDefinition
from toolwire.agents.delegation import enclosing_run
from toolwire.agents.events import Event, RunCompleted, RunFailed, ToolCallFailed
from toolwire.agents.loop import Loop
from toolwire.agents.model_call import ModelTurn, ask_model, request_for
from toolwire.agents.observation import AgentOperation
from toolwire.agents.runner import Runner
from toolwire.agents.transcript import Transcript
from toolwire.durable.calls import Calls
from toolwire.durable.database import Database
from toolwire.durable.journal import Claim, Journal, Orders, Superseded
from toolwire.durable.requests import spec_of
from toolwire.durable.work import Work
from toolwire.durable.workflows import step
from toolwire.errors import Code, Failure
from toolwire.models import Message, ToolCall, Usage
from toolwire.settings import Settings
from toolwire.telemetry.logs import conceal
from toolwire.telemetry.spans import current_run_id, current_tenant
from toolwire.tooling.call import Call, Caller
from toolwire.tooling.definition import name_key
from toolwire.tooling.invoker import Invoker


@dataclass(frozen=True)
class Host:
    """What all the executions on a replica share."""

    database: Database
    runner: Runner
    invoker: Invoker
    settings: Settings


class Execution:
    _agent: AgentDefinition

    def __init__(self, host: Host, claim: Claim, task: "asyncio.Task[None]") -> None:
        self._host = host
        self._claim = claim
        self._task = task
        self._request = claim.assignment.request
        self._caller = Caller(principal=claim.assignment.principal)
        self._budget = Budget(self._request.limits)
        self._journal = Journal(host.database, claim)
        self._work = Work(self._journal, self._caller, self._request.limits.timeout)
        self._calls = Calls(
            host.invoker,
            self._journal,
            self._work,
            self._request.client_tools,
            host.settings.wait_timeout,
        )
        self._call_numbers = itertools.count(1)
        self._instructions: str | None = None
        self._calls_in_flight: set[str] = set()
        self._is_leaving = False

    async def run(self, orders: asyncio.Event) -> None:
        """Ends the run. If it raises instead, the run is left as it is, for another execution."""
        current_run_id.set(self._claim.run_id)
        current_tenant.set(self._caller.principal.tenant)
        token = context.attach(
            TraceContextTextMapPropagator().extract(self._claim.assignment.trace)
        )
        self._obey(self._claim.orders)
        listening = asyncio.create_task(self._listen(orders))
        try:
            last = await self._last_event()
            if isinstance(last, RunFailed):
                for call_id, name in list(self._journal.open_calls.items()):
                    self._journal.put(ToolCallFailed(call_id, name, last.error))
            await self._journal.finish(last, self._host.settings.max_conversation_bytes)
        finally:
            listening.cancel()
            self._journal.close()
            context.detach(token)

    def leave(self) -> None:
        """Gives the run up as soon as that interrupts no tool."""
        self._is_leaving = True
        if not self._calls_in_flight:
            self._task.cancel()

    async def _last_event(self) -> RunCompleted | RunFailed:
        try:
            self._agent = self._host.runner.resolve(self._request.agent, self._caller.principal)
        except Failure as failure:
            return RunFailed(failure, Usage(), ())
        transcript = Transcript(self._claim.history, self._agent.max_tool_result_bytes)
        try:
            with AgentOperation(self._agent, self._claim.run_id) as operation:
                try:
                    return await self._converse(transcript)
                finally:
                    operation.record_usage(self._budget.usage)
        except Failure as failure:
            transcript.close()
            return RunFailed(failure, self._budget.usage, transcript.added)

    async def _converse(self, transcript: Transcript) -> RunCompleted:
        try:
            return await Loop(self._agent, transcript, self._budget, self).run(self._request.input)
        except Failure as failure:
            raise self._work.stop_reason or failure from failure.__cause__
        except Exception as error:
            raise conceal(error, Code.INTERNAL, f"Run {self._claim.run_id} failed.") from error

    async def _listen(self, bell: asyncio.Event) -> None:
        try:
            while await bell.wait():
                bell.clear()
                self._obey(await self._journal.orders())
        except Superseded:
            self._task.cancel()

    def _obey(self, orders: Orders) -> None:
        self._calls.hear(orders.answers)
        if orders.cancel:
            self._work.stop(Failure(Code.RUN_CANCELLED, "The run was cancelled."))

    async def call_model(self, turn: int, messages: Sequence[Message]) -> ModelTurn:
        async def ask() -> ModelTurn:
            agent, principal, lent = self._agent, self._caller.principal, self._calls.client_tools
            with self._work.on_the_clock():
                if self._instructions is None:
                    self._instructions = await self._host.runner.instructions_of(agent, principal)
                # A tool that was deployed after the run began does not displace the caller's.
                hosted = self._host.invoker.visible(principal, agent.tools)
                hosted = [tool for tool in hosted if name_key(tool.name) not in lent]
                request = request_for(agent, self._instructions, messages, hosted)
                request = replace(request, tools=[*request.tools, *map(spec_of, lent.values())])
                deadline = self._caller.deadline
                return await ask_model(agent, request, turn=turn, deadline=deadline, emit=self.emit)

        async def take_turn() -> ModelTurn:
            outcome = await self._work.outcome_of(ask)
            # A finished turn is not played again, so its text has to be in the log by then.
            await self._journal.flush()
            return ModelTurn(outcome, Usage()) if isinstance(outcome, Failure) else outcome

        return await step("model", take_turn)

    def new_call_id(self) -> str:
        """The same in every execution, and so is the call's idempotency key."""
        seed = f"{self._claim.run_id} {next(self._call_numbers)}"
        return f"call_{hashlib.sha256(seed.encode()).hexdigest()[:24]}"

    async def call_tool(self, call_id: str, call: ToolCall) -> str | Failure:
        is_replay = True

        def may_begin() -> bool:
            if not self._is_leaving:
                self._calls_in_flight.add(call_id)
            return not self._is_leaving

        async def make_call() -> tuple[str | Failure, Spending]:
            nonlocal is_replay
            is_replay = False
            # An agent that is called as a tool spends from this run's budget.
            share = Budget(Limits(), self._budget)
            enclosing_run.set((share, self._caller))
            request = Call(
                call.name,
                call.arguments_json,
                self._caller,
                call_id=call_id,
                toolbox=self._agent.tools,
                run_id=self._claim.run_id,
            )
            outcome = await self._work.outcome_of(lambda: self._calls.make(request, may_begin))
            return outcome, share.spending

        try:
            outcome, spending = await step("tool", make_call)
        finally:
            self._calls_in_flight.discard(call_id)
            if self._is_leaving:
                self.leave()
        if is_replay:
            self._budget.add(spending)
        return outcome

    async def emit(self, event: Event) -> None:
        self._journal.put(event)
