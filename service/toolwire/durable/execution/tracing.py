"""A durable run's part of its caller's trace, as one execution of the run makes it.

The run, each call and each wait have one span, however many processes they have lived through.
"""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from opentelemetry import context, trace

from toolwire.agents.events import (
    ToolCallCompleted,
    ToolCallFailed,
    ToolCallResolved,
    ToolCallStarted,
    ToolCallWaiting,
)
from toolwire.agents.run import RunCancellation
from toolwire.agents.run_span import AgentOperation
from toolwire.durable.storage.journal import Claim
from toolwire.durable.storage.records import Answer
from toolwire.errors import Code, Failure
from toolwire.telemetry import spans
from toolwire.telemetry.cross_process import (
    CrossProcessSpan,
    DurableRun,
    current_durable_run,
    restore_context,
)
from toolwire.telemetry.export import SpanSender
from toolwire.tooling.call_record import tool_operation


@dataclass
class _Wait:
    asked: ToolCallWaiting
    start_time: int
    end_time: int | None = None
    # As it stands if the run ends first.
    decision: str = "abandoned"
    decided_by: str = ""


class RunTrace:
    def __init__(
        self,
        claim: Claim,
        cancellation: RunCancellation,
        task: "asyncio.Task[None]",
        sender: SpanSender,
    ) -> None:
        self.sender = sender
        self._claim = claim
        self._cancellation = cancellation
        self._task = task
        self._durable = DurableRun(claim.stored.request.conversation_id, self._is_interruption)
        self._spans = self._durable.spans
        self._span = self._spans[claim.run_id] = CrossProcessSpan(claim.run_id, claim.created_ns)
        # Of the calls whose spans are still to be exported: their tools' names, and their waits.
        self._names: dict[str, str] = {}
        self._waits: dict[str, _Wait] = {}
        self._recall()

    def _recall(self) -> None:
        """Finds the calls and the waits that earlier executions left open."""
        for when, event in self._claim.timeline:
            match event:
                case ToolCallStarted(call_id=call_id, tool_name=name):
                    self.open_call(call_id, name, when)
                case ToolCallWaiting():
                    self._waits[event.call_id] = _Wait(event, when)
                case ToolCallResolved(call_id=call_id) if call_id in self._waits:
                    self.end_wait(call_id, event, when)
                    self.open_call(call_id, self._names.pop(call_id), when)
                case ToolCallCompleted(call_id=call_id) | ToolCallFailed(call_id=call_id):
                    self.forget_call(call_id)

    @contextmanager
    def current(self) -> Iterator[None]:
        spans.current_tenant.set(self._claim.stored.principal.tenant)
        spans.current_run_id.set(self._claim.run_id)
        current_durable_run.set(self._durable)
        token = context.attach(restore_context(self._claim.stored.trace))
        try:
            yield
        finally:
            context.detach(token)

    def _is_interruption(self, error: BaseException) -> bool:
        # An inner run sees its call's cancellation as a failure.
        is_left = isinstance(error, Failure) and error.code is Code.RUN_CANCELLED
        if is_left or isinstance(error, asyncio.CancelledError):
            return not self._cancellation.reason and (
                self._task.done() or self._task.cancelling() > 0
            )
        return not isinstance(error, Exception)

    def open_call(self, call_id: str, name: str, ready_time: int | None = None) -> None:
        """A call that an earlier execution began is dated from when it was ready to begin."""
        if call_id not in self._names:
            self._names[call_id] = name
            was_begun = self._claim.attempts[call_id]
            self._spans[call_id] = CrossProcessSpan(call_id, ready_time if was_begun else None)

    def begin_wait(self, asked: ToolCallWaiting) -> None:
        self._waits[asked.call_id] = _Wait(asked, time.time_ns())

    def end_wait(self, call_id: str, answer: Answer | ToolCallResolved, when: int) -> None:
        if (wait := self._waits.get(call_id)) and wait.end_time is None:
            wait.end_time, wait.decided_by = when, answer.decided_by
            wait.decision = answer.decision.removeprefix("DECISION_").lower()

    def close_call(self, call_id: str, failure: Failure | None) -> None:
        """Exports a call's spans, now that its outcome is recorded and it cannot come again."""
        cross_process, attempts = self._spans[call_id], self._claim.attempts[call_id]
        if wait := self._waits.get(call_id):
            self._export_wait(wait)
        if cross_process.span is None and attempts:
            # The run was stopped before it came to the call.
            _fail(tool_operation(self._names[call_id], call_id, None), failure)
        if cross_process.span and attempts > 1:
            cross_process.span.set_attribute("toolwire.call.attempts", attempts)
        cross_process.keep()
        self.forget_call(call_id)

    def forget_call(self, call_id: str) -> None:
        """For a call whose spans the execution that recorded its outcome has exported."""
        for known in (self._names, self._spans, self._waits):
            known.pop(call_id, None)

    def close(self, failure: Failure | None) -> None:
        """Exports the run's span, and those of whatever is still open in it."""
        if self._span.span is None:  # This execution could not even begin the run.
            _fail(AgentOperation(self._claim.stored.request.agent, self._claim.run_id), failure)
        assert self._span.span
        with trace.use_span(self._span.span):
            for call_id in list(self._names):
                self.close_call(call_id, failure)
        self._span.span.set_attribute("toolwire.run.executions", self._claim.epoch)
        self._span.keep()

    def _export_wait(self, wait: _Wait) -> None:
        asked = wait.asked
        known = {
            "gen_ai.tool.name": asked.tool_name,
            "toolwire.call.id": asked.call_id,
            "toolwire.wait.kind": asked.kind.removeprefix("WAIT_KIND_").lower(),
            "toolwire.wait.scope": asked.approval_scope,
            "toolwire.wait.decision": wait.decision,
            "toolwire.wait.decided_by": wait.decided_by,
        }
        attributes: spans.Attributes = {name: value for name, value in known.items() if value}
        end_time = max(wait.end_time or time.time_ns(), wait.start_time)
        spans.record_past(f"wait {asked.tool_name}", attributes, wait.start_time, end_time)


def _fail(operation: spans.Operation, failure: Failure | None) -> None:
    with operation:
        operation.finish(failure)
