"""One replica's go at a durable run: its `Steps`, and the calls in it that wait for a caller.

A model turn and a tool call are each one DBOS step. A step that finished in an earlier execution
returns what it returned then, so the loop comes to where it was, and goes on from there.
"""

import asyncio
import hashlib
import itertools
import json
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial

from pydantic.json_schema import GenerateJsonSchema

from toolwire.agents.budget import Budget, Limits, Spending
from toolwire.agents.context import Provided
from toolwire.agents.definition import AgentDefinition
from toolwire.agents.events import (
    Event,
    EventEmitter,
    InnerEvent,
    RunCompleted,
    RunFailed,
    ToolCallWaiting,
    WaitKind,
)
from toolwire.agents.loop import drive
from toolwire.agents.model_call import ModelTurn
from toolwire.agents.run import Interrupted, Run, RunCancellation
from toolwire.agents.runner import Runner
from toolwire.durable.execution.crash_loops import MAX_TRIES
from toolwire.durable.execution.tracing import RunTrace
from toolwire.durable.execution.workflows import step
from toolwire.durable.storage.codec import Unreadable
from toolwire.durable.storage.database import Database
from toolwire.durable.storage.journal import Claim, Control, Journal, Superseded
from toolwire.durable.storage.records import Answer, ClientTool
from toolwire.errors import Code, Failure, Violation
from toolwire.models import Usage, UserMessage
from toolwire.schema import json_text
from toolwire.schema.shapes import Schema
from toolwire.telemetry.export import SpanSender
from toolwire.telemetry.logs import logger
from toolwire.text import listing
from toolwire.tooling.call import ActiveCall, Call, Caller, CallHooks, Next, Result
from toolwire.tooling.definition import ToolDefinition, ToolOptions, name_key

# A call that takes its server down with it must not do so for ever.
_MAX_ATTEMPTS = 3


class Postponed(Interrupted):
    """The replica is leaving, so the call is left for the next execution to begin."""


class Execution(CallHooks):
    """A run's `Steps`, its `EventLog` and the `CallHooks` of its calls, which share its journal.

    Stopping fails the steps and not the loop, which so ends with its whole transcript.
    """

    _run: Run

    def __init__(
        self,
        runner: Runner,
        database: Database,
        sender: SpanSender,
        claim: Claim,
        task: "asyncio.Task[None]",
        on_progress: Callable[[], None],
    ) -> None:
        """`on_progress` is called when a call has its result, or the run has only waits left."""
        self._runner = runner
        self._sender = sender
        self._claim = claim
        self._task = task
        self._on_progress = on_progress
        self._request = claim.stored.request
        self._caller = Caller(principal=claim.stored.principal)
        self._cancellation = RunCancellation(
            self._caller, self._request.limits.timeout, claim.worked_seconds
        )
        self._journal = Journal(
            database, claim, self._cancellation, runner.settings.max_conversation_bytes
        )
        self.includes_inner_events = self._journal.includes_inner_events
        self._trace = RunTrace(claim, self._cancellation, task)
        self._waits = _Waits(
            self._journal, self._trace, runner.settings.wait_timeout, self._notice_idleness
        )
        self._call_numbers = itertools.count(1)
        self._open_calls = 0
        self._calls_in_flight: set[str] = set()
        # The calls that are claimed, or may be, and have not begun.
        self._unbegun: set[str] = set()
        # The calls that have returned, each with an event that is set once its result is recorded.
        self._returned: dict[str, asyncio.Event] = {}
        self._is_leaving = False
        self._is_ending = False

    @property
    def is_waiting(self) -> bool:
        return self._waits.unanswered > 0

    async def run(self, control_changed: asyncio.Event) -> None:
        """Ends the run. If it raises instead, the run is left as it is, for another execution."""
        with self._trace.current():
            await self._drive(control_changed)

    async def _drive(self, control_changed: asyncio.Event) -> None:
        self._obey(self._claim.control)
        listening = asyncio.create_task(self._listen(control_changed))
        events = EventEmitter(self, self._claim.milestones)
        try:
            self._give_up_if_fatal()
            self._run = await self._new_run(events)
        except Failure as failure:
            await events.end(RunFailed(failure, Usage(), ()))
        else:
            await drive(self._run, self)
        finally:
            listening.cancel()
            self._journal.close()
            if self._unbegun:
                await self._journal.withdraw_attempts(self._unbegun)

    def leave(self) -> None:
        """Gives the run up as soon as that interrupts no tool."""
        self._is_leaving = True
        if not (self._calls_in_flight or self._is_ending):
            self._task.cancel()

    def _give_up_if_fatal(self) -> None:
        """Stops the run, which then replays its transcript. Raises if even that has been fatal."""
        if self._claim.tries > MAX_TRIES:
            message = (
                f"A server died or hung each of the last {MAX_TRIES} times that it took this run "
                "up, so the run was ended. Look at its last events for the cause."
            )
            logger.error("Run %s keeps taking its server down, and is ended.", self._claim.run_id)
            failure = Failure(Code.INTERNAL, message, reason="RUN_CRASHES_SERVER")
            if self._claim.tries > MAX_TRIES + 1:
                raise failure
            self._cancellation.stop(failure)

    def _notice_idleness(self) -> None:
        if 0 < self._waits.unanswered == self._open_calls:
            self._on_progress()

    async def _new_run(self, events: EventEmitter) -> Run:
        """Raises `Failure` if a deployment has taken the agent away."""
        agent = self._runner.resolve(self._request.agent, self._caller.principal)
        provided = await self._bind_context(agent)
        lent = {name_key(t.name): self._waits.lent_tool(t) for t in self._request.client_tools}
        return Run(
            run_id=self._claim.run_id,
            agent=agent,
            input=UserMessage(self._request.input, self._claim.attached.files),
            history=self._claim.history,
            caller=self._caller,
            budget=Budget(self._request.limits),
            # A tool that was deployed after the run began does not displace the caller's.
            tools={**agent.tools, **lent},
            events=events,
            cancellation=self._cancellation,
            open_scope=partial(self._runner.scope_for, provided),
            provided=provided,
        )

    async def _bind_context(self, agent: AgentDefinition) -> Provided:
        """If a deployment has changed its type, stops the run, which replays its transcript."""
        text = self._claim.attached.context_json
        if not (text or agent.context):
            return {}
        bind = partial(self._runner.bind_context, agent, text, self._caller.principal)
        if not isinstance(outcome := await self._cancellation.outcome_of(bind), Failure):
            return outcome
        if outcome.code is Code.INVALID_REQUEST:
            # Approvers read the events too, and a violation's description may quote a value.
            message = (
                f"The run's context no longer fits the agent {agent.name}, at: "
                f"{listing(each.field for each in outcome.violations)}. Start a new run."
            )
            outcome = Failure(Code.INVALID_REQUEST, message, reason="CONTEXT_OUTDATED")
        self._cancellation.stop(outcome)
        return {}

    async def _listen(self, changed: asyncio.Event) -> None:
        try:
            while await changed.wait():
                changed.clear()
                self._obey(await self._journal.control())
        except Superseded:
            self._task.cancel()
        except Unreadable:
            self.leave()

    def _obey(self, control: Control) -> None:
        self._waits.hear(control.answers)
        if control.cancel:
            self._cancellation.stop(Failure(Code.RUN_CANCELLED, "The run was cancelled."))

    # Its events.

    def put(self, event: Event) -> None:
        self._journal.put(event)

    async def room(self) -> None:
        await self._journal.room()

    async def relay(self, inner: InnerEvent) -> None:
        await self._journal.relay(inner)

    async def finish(self, last: RunCompleted | RunFailed) -> None:
        """The run's span leaves first, since nobody takes up a run that has ended."""
        self._is_ending = True
        try:
            self._trace.close(last.error if isinstance(last, RunFailed) else None)
        except Exception:  # An app's own sampler may raise, and the run must still end.
            logger.exception("Run %s ends without its span.", self._claim.run_id)
        await self._sender.send()
        await self._journal.finish(last)

    # The loop's steps.

    async def play(self, loop: Callable[[], Awaitable[RunCompleted]]) -> RunCompleted:
        return await loop()

    async def call_model(self, ask: Callable[[], Awaitable[ModelTurn]]) -> ModelTurn:
        async def take_turn() -> ModelTurn:
            self._sender.send_soon()
            with self._cancellation.on_the_clock():
                outcome = await self._cancellation.outcome_of(ask)
            self._sender.send_soon()
            # A finished turn is not played again, so its text has to be in the log by then.
            await self._journal.flush()
            return ModelTurn(outcome, Usage()) if isinstance(outcome, Failure) else outcome

        return await step("model", take_turn)

    def new_call_id(self) -> str:
        """The same in every execution, and so is the call's idempotency key."""
        seed = f"{self._claim.run_id} {next(self._call_numbers)}"
        return f"call_{hashlib.sha256(seed.encode()).hexdigest()[:24]}"

    async def call_tool(self, call: Call) -> Result | Failure:
        is_replay = True

        async def make_call() -> tuple[str | Failure, Spending]:
            nonlocal is_replay
            is_replay = False
            # What an inner agent spends is recorded with the step, for a replay to count it too.
            share = Budget(Limits(), self._run.budget)
            overseen = replace(call, run=replace(self._run, budget=share), hooks=self)
            outcome = await self._cancellation.outcome_of(lambda: self._invoke(overseen))
            return outcome if isinstance(outcome, Failure) else outcome.json, share.spent

        self._open_calls += 1
        self._trace.open_call(call.call_id, call.name)
        try:
            outcome, spending = await step("tool", make_call)
            if is_replay:
                self._trace.forget_call(call.call_id)
            else:
                self._trace.close_call(
                    call.call_id, outcome if isinstance(outcome, Failure) else None
                )
                self._sender.send_soon()
            if recorded := self._returned.pop(call.call_id, None):
                recorded.set()
            if recorded or (call.call_id in self._journal.waits and not is_replay):
                self._on_progress()
        finally:
            self._open_calls -= 1
            self._calls_in_flight.discard(call.call_id)
            if self._is_leaving:
                self.leave()
        self._notice_idleness()
        if is_replay:
            self._run.budget.add(spending)
        return outcome if isinstance(outcome, Failure) else Result(outcome)

    async def _invoke(self, call: Call) -> Result:
        try:
            return await self._runner.invoker.invoke(call)
        except Postponed:
            # It waits to be cancelled out here, where it holds no place and no thread.
            return await asyncio.Future[Result]()

    # The oversight of its calls.

    def check_repeat(self, call: Call) -> None:
        tool, tried = self._run.tools.get(name_key(call.name)), self._journal.attempts[call.call_id]
        may_repeat = tool and (tool.options.is_repeatable or tool.options.deduplicate)
        if tried and not (may_repeat and tried < _MAX_ATTEMPTS):
            message = (
                f"The server stopped while {call.name} was running, so it may or may not have "
                "had its effect. Find out before calling it again."
            )
            raise Failure(Code.TOOL_OUTCOME_UNKNOWN, message)

    async def approve(self, call: ActiveCall, call_next: Next) -> Result:
        # A wait that has begun stands, even if a deployment has since dropped the rule.
        if call.request.call_id in self._journal.waits or call.needs_approval():
            await self._waits.answer_to(call, "WAIT_KIND_APPROVAL")
        return await call_next(call)

    async def start(self, call: ActiveCall, call_next: Next) -> Result:
        call_id = call.request.call_id
        await self._sender.send()  # The tool may take the process down.
        # A replica that has lost the run learns so as it records a result. It must not have
        # begun the next call by then.
        for recorded in list(self._returned.values()):
            await recorded.wait()
        if not self._is_leaving:
            self._unbegun.add(call_id)
            await self._journal.note_attempt(call_id)
        if self._is_leaving:
            raise Postponed
        self._unbegun.remove(call_id)
        self._calls_in_flight.add(call_id)
        try:
            with self._cancellation.on_the_clock():
                return await call_next(call)
        finally:
            self._returned[call_id] = asyncio.Event()


class _Waits:
    def __init__(
        self, journal: Journal, trace: RunTrace, timeout: float, on_wait: Callable[[], None]
    ) -> None:
        self._journal = journal
        self._trace = trace
        self._timeout = timeout
        self._on_wait = on_wait
        self._answers: dict[str, Answer] = {}
        self._answered: defaultdict[str, asyncio.Event] = defaultdict(asyncio.Event)

    @property
    def unanswered(self) -> int:
        # A copy, since a gauge asks from another thread.
        return sum(not answered.is_set() for answered in list(self._answered.values()))

    def hear(self, answers: Mapping[str, Answer]) -> None:
        self._answers |= answers
        for call_id, answer in answers.items():
            self._trace.end_wait(call_id, answer, time.time_ns())
            self._answered[call_id].set()

    def lent_tool(self, tool: ClientTool) -> ToolDefinition:
        async def ask_client(call: ActiveCall) -> str | None:
            return await self.answer_to(call, "WAIT_KIND_CLIENT_RESULT")

        return ToolDefinition(
            name=tool.name,
            description=tool.description,
            options=ToolOptions(),
            input=AnyObject(tool.input_schema_json),
            output=AnyObject(),
            handler=ask_client,
            is_hosted=False,
        )

    async def answer_to(self, call: ActiveCall, kind: WaitKind) -> str | None:
        """Returns the client's output, or None for an approval. Raises any other answer."""
        call_id, arguments = call.request.call_id, call.request.arguments.as_json().strip() or "{}"
        if (waiting := self._journal.waits.get(call_id)) is None:
            scope = call.tool.options.approval_scope or ""
            expiry = datetime.now(UTC) + timedelta(seconds=self._timeout)
            waiting = ToolCallWaiting(call_id, call.tool.name, arguments, kind, scope, expiry)
            self._journal.put(waiting)
            self._trace.begin_wait(waiting)
        asked = name_key(waiting.tool_name), waiting.arguments_json
        if asked != (name_key(call.tool.name), arguments):
            message = "The answer on record is for another call, so nothing ran."
            raise Failure(Code.TOOL_CALL_DENIED, message)
        await self._journal.flush()
        await self._until_answered(waiting)
        if isinstance(outcome := self._answers.pop(call_id).outcome, Failure):
            raise outcome
        return outcome

    async def _until_answered(self, waiting: ToolCallWaiting) -> None:
        answered = self._answered[waiting.call_id]
        self._on_wait()
        with suppress(TimeoutError):
            async with asyncio.timeout((waiting.expire_time - datetime.now(UTC)).total_seconds()):
                await answered.wait()
        if not answered.is_set():
            message = "Nobody answered in time, so the call was not made."
            denial = Failure(Code.TOOL_CALL_DENIED, message, reason="WAIT_EXPIRED")
            # An answer that got in first stands, so the result is read back like any other.
            await self._journal.expire(waiting.call_id, Answer("DECISION_EXPIRED", denial))
            await answered.wait()


class AnyObject:
    """Both codecs of a lent tool. Its JSON passes as text, and its caller checks the schema."""

    def __init__(self, schema_json: str = "") -> None:
        text = json_text.without_mark(schema_json.strip()) or '{"properties":{}}'
        self.schema: Schema = {"type": "object"} | json.loads(text)

    def schema_from(self, generator: type[GenerateJsonSchema]) -> Schema:
        return self.schema

    def bind(self, arguments_json: str, max_depth: int) -> str:
        if fault := json_text.object_fault(arguments_json):
            violations = [Violation("", fault)]
            raise Failure(Code.TOOL_INPUT_INVALID, f"Bad arguments. {fault}", violations=violations)
        return arguments_json

    def serialise(self, value: str, max_bytes: float) -> str:
        return value  # It was checked when the caller sent it.
