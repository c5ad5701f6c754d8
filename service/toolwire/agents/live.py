"""A run that lives in memory, for as long as someone reads it."""

import asyncio
import threading
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import replace

from toolwire.agents.budget import Budget, exceeded
from toolwire.agents.definition import AgentDefinition
from toolwire.agents.delegation import enclosing_run
from toolwire.agents.events import (
    Event,
    RunCompleted,
    RunEvent,
    RunFailed,
    RunStarted,
    ToolCallCompleted,
    ToolCallFailed,
    ToolCallProgress,
    ToolCallStarted,
)
from toolwire.agents.loop import Loop
from toolwire.agents.model_call import ModelTurn, ask_model, request_for
from toolwire.agents.observation import AgentOperation
from toolwire.agents.outbox import Outbox
from toolwire.agents.transcript import Transcript
from toolwire.errors import Code, Failure
from toolwire.models import Message, ToolCall
from toolwire.telemetry.logs import conceal
from toolwire.telemetry.spans import current_run_id, current_trace_id
from toolwire.tooling.call import Call, Caller, new_id
from toolwire.tooling.invoker import Invoker


class LiveRun:
    """Runs the loop in a task of its own, and is its `Steps`. Iterate it for the events."""

    def __init__(
        self,
        *,
        agent: AgentDefinition,
        input: str,
        history: Sequence[Message],
        budget: Budget,
        caller: Caller,
        invoker: Invoker,
        instructions: Callable[[], Awaitable[str]],
    ) -> None:
        self.run_id = new_id("run")
        self._agent = agent
        self._invoker = invoker
        self.budget = budget
        self._transcript = Transcript(history, agent.max_tool_result_bytes)
        self._outbox = Outbox(self.run_id)
        self._open_calls: dict[str, str] = {}
        self._instructions = ""
        self._stop_reason: Failure | None = None
        self._loop = asyncio.get_running_loop()
        self._loop_thread = threading.get_ident()
        self.caller = caller
        self.task = self._loop.create_task(self._run(input, instructions))
        if (seconds := budget.limits.timeout) is not None:
            self.caller = replace(caller, deadline=min(caller.deadline, time.monotonic() + seconds))
            timer = self._loop.call_later(seconds, self.stop, exceeded("TIMEOUT", f"{seconds:g} s"))
            self.task.add_done_callback(lambda _: timer.cancel())

    def __aiter__(self) -> AsyncIterator[RunEvent]:
        return aiter(self._outbox)

    def stop(self, reason: Failure) -> None:
        """Cancels the model request and the tools, and ends the run with `run_failed`."""
        if self._stop_reason is None and not self.task.done():
            self._stop_reason = reason
            # A task that is cancelled before its first step would never send a final event.
            self._loop.call_soon(self.task.cancel)

    async def _run(self, input: str, instructions: Callable[[], Awaitable[str]]) -> None:
        current_run_id.set(self.run_id)
        enclosing_run.set((self.budget, self.caller))
        try:
            with AgentOperation(self._agent, self.run_id) as operation:
                self._outbox.put(RunStarted(self._agent.name, current_trace_id()))
                try:
                    completed = await self._converse(input, instructions)
                finally:
                    operation.record_usage(self.budget.usage)
            self._outbox.put(completed)
        except Failure as failure:
            for call_id, name in list(self._open_calls.items()):
                await self.emit(ToolCallFailed(call_id, name, failure), wait=False)
            self._transcript.close()
            self._outbox.put(RunFailed(failure, self.budget.usage, self._transcript.added))

    async def _converse(
        self, input: str, instructions: Callable[[], Awaitable[str]]
    ) -> RunCompleted:
        try:
            self._instructions = await instructions()
            return await Loop(self._agent, self._transcript, self.budget, self).run(input)
        except Failure:
            raise
        except BaseException as error:
            if self._stop_reason and isinstance(error, asyncio.CancelledError):
                raise self._stop_reason from None
            raise conceal(error, Code.INTERNAL, f"Run {self.run_id} failed.") from error

    async def call_model(self, turn: int, messages: Sequence[Message]) -> ModelTurn:
        agent, deadline = self._agent, self.caller.deadline
        tools = self._invoker.visible(self.caller.principal, agent.tools)
        request = request_for(agent, self._instructions, messages, tools)
        return await ask_model(agent, request, turn=turn, deadline=deadline, emit=self.emit)

    def new_call_id(self) -> str:
        return new_id("call")

    async def call_tool(self, call_id: str, call: ToolCall) -> str | Failure:
        def on_progress(message: str, fraction: float | None) -> None:
            if threading.get_ident() != self._loop_thread:
                self._loop.call_soon_threadsafe(on_progress, message, fraction)
            elif call_id in self._open_calls:
                self._outbox.put(ToolCallProgress(call_id, message, fraction))

        try:
            return await self._invoker.invoke(
                Call(
                    call.name,
                    call.arguments_json,
                    self.caller,
                    call_id=call_id,
                    toolbox=self._agent.tools,
                    run_id=self.run_id,
                    on_progress=on_progress,
                )
            )
        except Failure as failure:
            return failure

    async def emit(self, event: Event, *, wait: bool = True) -> None:
        self._outbox.put(event)
        if isinstance(event, ToolCallStarted):
            # No waiting here: a call that was announced goes straight on to open its span.
            self._open_calls[event.call_id] = event.tool_name
            return
        if isinstance(event, ToolCallCompleted | ToolCallFailed):
            del self._open_calls[event.call_id]
        if wait:
            await self._outbox.room()
