"""One tool call of a stored run: the wait before it, and whether it may run again."""

import asyncio
import threading
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import NoReturn

from toolwire.access.identity import holds
from toolwire.agents.events import ToolCallProgress, ToolCallWaiting, WaitKind
from toolwire.durable.journal import Journal
from toolwire.durable.records import Answer, ClientTool
from toolwire.durable.requests import object_fault
from toolwire.durable.work import Work
from toolwire.errors import Code, Failure, Violation
from toolwire.text import listing, quote
from toolwire.tooling.call import Call
from toolwire.tooling.context import ProgressListener
from toolwire.tooling.definition import ToolDefinition, name_key
from toolwire.tooling.invoker import Invoker
from toolwire.tooling.observation import ToolOperation

# A call that takes its server down with it must not do so for ever.
_MAX_ATTEMPTS = 3


class Calls:
    def __init__(
        self,
        invoker: Invoker,
        journal: Journal,
        work: Work,
        client_tools: Sequence[ClientTool],
        wait_timeout: float,
    ) -> None:
        self._invoker = invoker
        self._journal = journal
        self._work = work
        self.client_tools = {name_key(tool.name): tool for tool in client_tools}
        self._wait_timeout = wait_timeout
        self._answers: dict[str, Answer] = {}
        self._answered: defaultdict[str, asyncio.Event] = defaultdict(asyncio.Event)

    def hear(self, answers: Mapping[str, Answer]) -> None:
        self._answers |= answers
        for call_id in answers:
            self._answered[call_id].set()

    async def make(self, call: Call, may_begin: Callable[[], bool]) -> str:
        """Returns the output, or raises `Failure`. `may_begin` has the last word on running it."""
        tool = (call.toolbox or {}).get(name_key(call.name))
        if waiting := self._journal.waits.get(call.call_id) or self._begin_wait(call, tool):
            answer = await self._answer_to(waiting)
            if answer.outcome is not None:
                return self._not_invoked(call, tool, answer.outcome)
            # What was approved is what runs.
            call.name, call.arguments_json = waiting.tool_name, waiting.arguments_json
            call.approved = True
        if (tried := self._journal.attempts[call.call_id]) and not _may_repeat(tool, tried):
            message = (
                f"The server stopped while {call.name} was running, so it may or may not have "
                "had its effect. Find out before calling it again."
            )
            return self._not_invoked(call, tool, Failure(Code.TOOL_OUTCOME_UNKNOWN, message))
        if tool is None and self.client_tools:
            return self._not_invoked(call, None, self._not_found(call))
        if not may_begin():
            await _for_ever()
        await self._journal.note_attempt(call.call_id)
        call.on_progress = self._progress_listener(call.call_id)
        with self._work.on_the_clock():
            return await self._invoker.invoke(call)

    def _begin_wait(self, call: Call, tool: ToolDefinition | None) -> ToolCallWaiting | None:
        arguments = str(call.arguments_json).strip() or "{}"
        kind: WaitKind
        if self._journal.attempts[call.call_id]:
            return None
        if lent := self.client_tools.get(name_key(call.name)):
            if fault := object_fault(arguments):
                message, violations = f"Bad arguments. {fault}", [Violation("", fault)]
                failure = Failure(Code.TOOL_INPUT_INVALID, message, violations=violations)
                self._not_invoked(call, None, failure)
            name, kind, scope = lent.name, "WAIT_KIND_CLIENT_RESULT", ""
        elif (
            tool
            and holds(call.caller.principal, tool.options.scopes)
            and self._invoker.needs_approval(tool, arguments)
        ):
            name, kind, scope = tool.name, "WAIT_KIND_APPROVAL", tool.options.approval_scope or ""
        else:
            return None
        expiry = datetime.now(UTC) + timedelta(seconds=self._wait_timeout)
        waiting = ToolCallWaiting(call.call_id, name, arguments, kind, scope, expiry)
        self._journal.put(waiting)
        return waiting

    async def _answer_to(self, waiting: ToolCallWaiting) -> Answer:
        call_id, answered = waiting.call_id, self._answered[waiting.call_id]
        await self._journal.flush()
        with suppress(TimeoutError):
            async with asyncio.timeout((waiting.expire_time - datetime.now(UTC)).total_seconds()):
                await answered.wait()
        if not answered.is_set():
            message = "Nobody answered in time, so the call was not made."
            denial = Failure(Code.TOOL_CALL_DENIED, message, reason="WAIT_EXPIRED")
            # An answer that got in first stands, so the result is read back like any other.
            await self._journal.expire(call_id, Answer("DECISION_EXPIRED", denial))
            await answered.wait()
        return self._answers[call_id]

    def _not_found(self, call: Call) -> Failure:
        """The invoker would name only the hosted tools."""
        hosted = self._invoker.visible(call.caller.principal, call.toolbox)
        names = [tool.name for tool in self.client_tools.values()] + [tool.name for tool in hosted]
        message = f"No tool is named {quote(call.name)}. Tools: {listing(names)}."
        return Failure(Code.TOOL_NOT_FOUND, message)

    def _not_invoked(self, call: Call, tool: ToolDefinition | None, outcome: str | Failure) -> str:
        """Gives a call that never reaches the invoker its span and its line in the audit log."""
        with ToolOperation(call, tool) as operation:
            operation.record("arguments", str(call.arguments_json))
            if isinstance(outcome, Failure):
                raise outcome
            operation.record("result", outcome)
            return outcome

    def _progress_listener(self, call_id: str) -> ProgressListener:
        loop, loop_thread = asyncio.get_running_loop(), threading.get_ident()

        def on_progress(message: str, fraction: float | None) -> None:
            if threading.get_ident() != loop_thread:
                loop.call_soon_threadsafe(on_progress, message, fraction)
            else:
                self._journal.put(ToolCallProgress(call_id, message, fraction))

        return on_progress


def _may_repeat(tool: ToolDefinition | None, tried: int) -> bool:
    is_harmless = tool is not None and (tool.options.is_repeatable)
    return is_harmless and tried < _MAX_ATTEMPTS


async def _for_ever() -> NoReturn:
    while True:
        await asyncio.Event().wait()
