"""A durable run's `Steps`: each model turn and each tool call is one DBOS step.

A step that finished in an earlier execution returns what it returned then, so the loop comes to
where it was, and goes on from there.
"""

import asyncio
import hashlib
import itertools
from collections.abc import Awaitable, Callable
from dataclasses import replace

from toolwire.agents.budget import Budget, Limits, Spending
from toolwire.agents.events import RunCompleted
from toolwire.agents.model_call import ModelTurn
from toolwire.agents.run import Run
from toolwire.durable.execution.attempts import Attempts, Postponed
from toolwire.durable.execution.tracing import RunTrace
from toolwire.durable.execution.waits import Waits
from toolwire.durable.execution.workflows import step
from toolwire.durable.storage.journal import Journal
from toolwire.errors import Failure
from toolwire.models import Usage
from toolwire.tooling.call import Call, CallHooks, Result
from toolwire.tooling.invoker import Invoker


class RecordedSteps:
    """Stopping the run fails the steps and not the loop, which ends with its whole transcript."""

    def __init__(
        self,
        run: Run,
        invoker: Invoker,
        journal: Journal,
        trace: RunTrace,
        attempts: Attempts,
        waits: Waits,
    ) -> None:
        self._run = run
        self._invoker = invoker
        self._journal = journal
        self._trace = trace
        self._attempts = attempts
        self._waits = waits
        self._hooks = CallHooks(attempts.check_repeat, waits.approve, attempts.running)
        self._call_numbers = itertools.count(1)

    async def play(self, loop: Callable[[], Awaitable[RunCompleted]]) -> RunCompleted:
        return await loop()

    async def call_model(self, ask: Callable[[], Awaitable[ModelTurn]]) -> ModelTurn:
        async def take_turn() -> ModelTurn:
            self._trace.sender.send_soon()
            with self._run.cancellation.on_the_clock():
                outcome = await self._run.cancellation.outcome_of(ask)
            self._trace.sender.send_soon()
            # A finished turn is not played again, so its text has to be in the log by then.
            await self._journal.flush()
            return ModelTurn(outcome, Usage()) if isinstance(outcome, Failure) else outcome

        return await step("model", take_turn)

    def new_call_id(self) -> str:
        """The same in every execution, and so is the call's idempotency key."""
        seed = f"{self._run.run_id} {next(self._call_numbers)}"
        return f"call_{hashlib.sha256(seed.encode()).hexdigest()[:24]}"

    async def call_tool(self, call: Call) -> Result | Failure:
        self._trace.open_call(call.call_id, call.name)
        with self._waits.open_call():
            try:
                outcome = await self._record_or_replay(call)
            finally:
                self._attempts.forget(call.call_id)
        return outcome if isinstance(outcome, Failure) else Result(outcome)

    async def _record_or_replay(self, call: Call) -> str | Failure:
        is_replay = True

        async def make_call() -> tuple[str | Failure, Spending]:
            nonlocal is_replay
            is_replay = False
            # What an inner agent spends is recorded with the step, for a replay to count it too.
            budget = Budget(Limits(), self._run.budget)
            request = replace(call, run=replace(self._run, budget=budget), hooks=self._hooks)
            outcome = await self._run.cancellation.outcome_of(lambda: self._invoke(request))
            return outcome if isinstance(outcome, Failure) else outcome.json, budget.spent

        outcome, spending = await step("tool", make_call)
        if is_replay:
            self._run.budget.add(spending)
            self._trace.forget_call(call.call_id)
        else:
            self._trace.close_call(call.call_id, outcome if isinstance(outcome, Failure) else None)
            self._trace.sender.send_soon()
            self._attempts.note_recorded(call.call_id)
        return outcome

    async def _invoke(self, call: Call) -> Result:
        try:
            return await self._invoker.invoke(call)
        except Postponed:
            # It waits to be cancelled out here, where it holds no slot and no thread.
            return await asyncio.Future[Result]()
