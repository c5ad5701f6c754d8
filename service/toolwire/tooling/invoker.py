"""The one path that every tool call takes, whatever its kind and wherever it came from."""

import asyncio
import math
import threading
import time
from collections.abc import Awaitable
from contextlib import suppress
from functools import cache, partial
from typing import Any

from toolwire.access.identity import Principal
from toolwire.errors import Code, Failure, drop_tracebacks
from toolwire.injection.scopes import Scope
from toolwire.limits.capacity import Capacity
from toolwire.limits.offload import is_large
from toolwire.limits.shedding import Shedder
from toolwire.limits.threads import ThreadPool
from toolwire.limits.worker_slots import WorkerSlots
from toolwire.schema.output import require_within
from toolwire.settings import Settings
from toolwire.siblings import this_worker
from toolwire.telemetry.logs import log_and_hide, logger
from toolwire.tooling.call import ActiveCall, Call, CallRecord, Next, Result, Sink, Step
from toolwire.tooling.definition import Toolbox, ToolContext, ToolDefinition, find_tool, name_key
from toolwire.tooling.generators import deliver_items
from toolwire.tooling.middleware import MiddlewareStep

# A timed-out call gets this long to roll back before its caller is told.
_UNWIND_SECONDS = 0.05
# Calls that were abandoned get this long to end when the app closes.
_CLOSE_SECONDS = 5
# What a bound object counts as. Text takes about three times its size in memory, and so does this.
_OBJECT_BYTES = 200


class Invoker:
    def __init__(self, tools: Toolbox, services: Scope, settings: Settings) -> None:
        self.tools = tools
        self._services = services
        self._settings = settings
        self._pools = {
            t.name: ThreadPool(t.name, settings.threads_per_tool) for t in tools.values()
        }
        self._loop, self._loop_thread = asyncio.get_running_loop(), threading.get_ident()
        limit = settings.max_concurrent_calls
        full = f"The server is at its limit of {limit} tool calls at a time."
        self.calls = Capacity(limit, full, "TOO_MANY_CALLS")
        self._places = {t.name: _places_at(t, limit) for t in tools.values()}
        self._slots = {
            t.name: WorkerSlots(this_worker, t.name, t.options.max_concurrency)
            for t in tools.values()
            if this_worker and t.options.max_concurrency
        }
        self._tasks: set[asyncio.Task[Result | Failure]] = set()
        full = "The server holds as many bytes of requests and replies as it may, so nothing ran."
        self.bytes_in_flight = Capacity(settings.bytes_in_flight, full, "TOO_MANY_BYTES")
        self._shedder = Shedder()
        # One thread, since Python runs one at a time, and each holds a whole parsed input.
        self._binders = ThreadPool("binding", 1, may_refuse=False)
        # A runtime that has a de-duplicated tool has a database, and sets this as it opens it.
        self.deduplication: Step
        self._middleware = MiddlewareStep(settings.max_output_bytes)
        self._chain_for = cache(self._new_chain)

    def _new_chain(self, tool: ToolDefinition) -> Next:
        """Each step does its part, and calls the rest. A tool gets only those that it needs."""
        steps: list[Step | None] = [
            self._bind_if_large,
            lambda call, call_next: call.request.hooks.approve(call, call_next),
            _open_span,
            _queue if tool.options.max_concurrency else None,
            self._admit,
            self.deduplication if tool.options.deduplicate else None,
            self._take_place,
            lambda call, call_next: call.request.hooks.start(call, call_next),
            self._supervise,
            self._open_scope,
            self._middleware if tool.middleware else None,
        ]
        chain: Next = self._execute
        for step in filter(None, reversed(steps)):
            chain = _link(step, chain)
        return chain

    def invoke(self, call: Call) -> Awaitable[Result]:
        """Raises only `Failure`, or the caller's own cancellation."""
        known = self.tools.get(name_key(call.name))
        invoke = self._outlast_caller if known and known.options.deduplicate else self._invoke
        return invoke(call, known)

    async def _invoke(self, call: Call, known: ToolDefinition | None) -> Result:
        try:
            with CallRecord(call, known) as record:
                call.hooks.check_repeat(call)
                toolbox = self.tools if call.toolbox is None else call.toolbox
                tool = find_tool(toolbox, call.name, call.caller.principal)
                active = ActiveCall(call, tool, record, self._settings.max_json_depth)
                result = await (self._chain_for(tool) if tool.is_hosted else self._execute)(active)
                record.content["result"] = result.json
                return result
        except Failure as failure:
            if not call.caller.wants_tracebacks:
                drop_tracebacks(failure)
            call.mark(failure)
            raise

    async def _outlast_caller(self, call: Call, known: ToolDefinition | None) -> Result:
        """Lets a call that holds its key run to its end, so that a retry finds an outcome."""
        task: asyncio.Task[Any] = self._loop.create_task(self._invoke(call, known))
        self._keep(task)
        # Its failure is in its span and its audit line, whether or not anyone still waits.
        task.add_done_callback(lambda _: task.cancelled() or task.exception())
        try:
            await asyncio.wait([task])
        finally:
            if not call.holds_key and task.cancel():
                await asyncio.wait([task])
        result: Result = task.result()
        return result

    def _bind_if_large(self, call: ActiveCall, call_next: Next) -> Awaitable[Result]:
        size, spent = call.request.arguments.size(), call.request.caller.binding_seconds
        return self._bind_in_thread(call, call_next) if is_large(size, spent) else call_next(call)

    async def _bind_in_thread(self, call: ActiveCall, call_next: Next) -> Result:
        """Also holds room for the objects that the text has become, which are far larger."""

        def bind() -> None:
            _require_time(call)
            call.bind()

        await self._binders.run(call.caller_key, bind)
        weight = _OBJECT_BYTES * call.record.content["arguments"].count("{")
        # A run's transcript has a limit of its own, and its call may wait for days.
        if call.request.run or weight < self._settings.max_message_bytes:
            return await call_next(call)
        with self.bytes_in_flight.take(call.caller_key, weight):
            return await call_next(call)

    async def _admit(self, call: ActiveCall, call_next: Next) -> Result:
        """Holds a place in the server for as long as the caller waits."""
        with self.calls.take(call.caller_key):
            return await call_next(call)

    async def _take_place(self, call: ActiveCall, call_next: Next) -> Result:
        """Holds a place at the tool until the call really ends, so a stuck tool fills its own."""
        place, free_slot = self._places[call.tool.name].take(call.caller_key), None

        def leave(_: object = None) -> None:
            place.release()
            if free_slot:
                free_slot()
            call.task = None
            if call.thread:
                call.thread.release()

        try:
            if (slots := self._slots.get(call.tool.name)) and not (free_slot := slots.take()):
                raise self._places[call.tool.name].refusal()
            _require_time(call)
            if not call.request.run:  # A run's deadline is its own limit, and it was admitted.
                self._shedder.check(call.tool.name, call.request.caller.deadline)
            call.bind()
            call.time_left = self.timeout_of(call.tool)
            if self._services.keeps_thread(call.tool.consumers):
                await self._take_thread(call)
            return await call_next(call)
        finally:
            if call.task and not call.task.done():
                call.task.add_done_callback(leave)
            else:
                leave()

    async def _take_thread(self, call: ActiveCall) -> None:
        caller, end = call.request.caller, time.monotonic() + call.time_left
        try:
            call.thread = await self._pools[call.tool.name].acquire(
                call.caller_key, min(end, caller.deadline)
            )
        except TimeoutError:
            _require_time(call)
            raise self._timed_out(call.tool) from None
        call.time_left = end - time.monotonic()

    async def _supervise(self, call: ActiveCall, call_next: Next) -> Result:
        """Runs the rest in a task of its own, so that a caller can leave one that will not stop."""
        name, began = call.tool.name, time.monotonic()
        self._prepare(call)
        task = call.task = self._loop.create_task(_outcome(call, call_next))
        try:
            await asyncio.sleep(0)  # A call that never waits is over by then, and needs no timer.
            if not task.done():
                self._keep(task)
                await asyncio.wait([task], timeout=began + call.time_left - time.monotonic())
        finally:
            if not task.done():
                self._keep(task)
                call.context.cancelled = True
                # A commit or a rollback that has begun is left to end.
                if not call.scope.closing:
                    task.cancel()
        if call.context.cancelled:
            await asyncio.wait([task], timeout=_UNWIND_SECONDS)
            raise self._timed_out(call.tool)
        if task.cancelled():
            raise Failure(Code.TOOL_EXECUTION_FAILED, f"{name} cancelled its own task.")
        if isinstance(outcome := task.result(), Failure):
            # A span shows a failure's causes, which may hold what middleware has kept out of it.
            if call.tool.middleware:
                drop_tracebacks(outcome)
                raise outcome from None
            raise outcome
        if not call.has_sent_items:  # A stream takes as long as its reader likes.
            self._shedder.note_success(name, time.monotonic() - began)
        return outcome

    async def _open_scope(self, call: ActiveCall, call_next: Next) -> Result:
        _require_time(call)
        async with call.scope:
            result = await call_next(call)
            # A tool that swallowed its cancellation must not commit.
            call.context.raise_if_cancelled()
            call.request.sink.result(result)
            return result

    async def _execute(self, call: ActiveCall) -> Result:
        call.bind()
        tool, limit = call.tool, self._settings.max_output_bytes
        if tool.factories and tool.factories[0].needs:
            await call.scope.build_needs(tool.factories[0])
            call.context.raise_if_cancelled()
        call.request.effect = "UNKNOWN"
        try:
            value = await tool.handler(call)
            if tool.item:
                return await deliver_items(call, value, limit)
        except Exception:
            call.request.effect = "FAILED"
            raise
        if tool.middleware:  # It may shorten an output, so the limit is for what it returns.
            return Result(tool.output.serialise(value, math.inf))
        if call.sends_raw_files:
            text = tool.output.serialise(value, math.inf)
            require_within(call.size_of(text), limit)
            return Result(text)
        return Result(tool.output.serialise(value, limit))

    def _keep(self, task: "asyncio.Task[Result | Failure]") -> None:
        """Has `close` wait for it."""
        if task not in self._tasks:
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    def _prepare(self, call: ActiveCall) -> None:
        request, principal = call.request, call.request.caller.principal
        leaves_at = math.inf if request.holds_key else request.caller.deadline
        call.context = ToolContext(
            call_id=request.call_id,
            run_id=request.run.run_id if request.run else None,
            principal=principal,
            idempotency_key=request.idempotency_key or request.call_id,
            deadline=min(time.monotonic() + call.time_left, leaves_at),
            on_progress=partial(self._pass_on_progress, request.sink),
        )
        given = {Principal: principal, ToolContext: call.context, Call: request}
        if request.run:
            given |= request.run.provided
        pool = self._pools[call.tool.name]
        call.scope = self._services.for_call(pool, given, call.tool.consumers, call.thread)

    def _pass_on_progress(self, sink: Sink, message: str, fraction: float | None) -> None:
        if threading.get_ident() == self._loop_thread:
            return sink.progress(message, fraction)
        with suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(sink.progress, message, fraction)

    def timeout_of(self, tool: ToolDefinition) -> float:
        return tool.options.timeout or self._settings.tool_timeout

    def _timed_out(self, tool: ToolDefinition) -> Failure:
        message = f"{tool.name} did not finish within {self.timeout_of(tool):g} s."
        return Failure(Code.TOOL_TIMED_OUT, message)

    async def close(self) -> None:
        if self._tasks:
            _, stuck = await asyncio.wait(self._tasks, timeout=_CLOSE_SECONDS)
            if stuck:
                logger.warning("%d tool calls would not stop. Their scopes stay open.", len(stuck))
        for pool in (*self._pools.values(), self._binders):
            pool.close()


def _link(step: Step, rest: Next) -> Next:
    return lambda call: step(call, rest)


def _places_at(tool: ToolDefinition, server_limit: int) -> Capacity:
    """A tool's own limit is a promise to its code, and so has no reserve."""
    own = tool.options.max_concurrency
    full = f"{tool.name} is at its limit of {own or server_limit} calls at a time."
    return Capacity(own or server_limit, full, "TOOL_BUSY", has_reserve=not own)


def _require_time(call: ActiveCall) -> None:
    """On a busy loop, word that the caller has left comes after the call would have begun."""
    if time.monotonic() >= call.request.caller.deadline:
        raise Failure(Code.DEADLINE_EXCEEDED, "The deadline passed, so nothing ran.")


def _open_span(call: ActiveCall, call_next: Next) -> Awaitable[Result]:
    call.record.begin()
    return call_next(call)


async def _queue(call: ActiveCall, call_next: Next) -> Result:
    """Lines up the calls of one batch or run, so that they do not refuse one another."""
    limit = call.tool.options.max_concurrency or 1
    async with call.request.caller.queues.setdefault(call.tool.name, asyncio.Semaphore(limit)):
        return await call_next(call)


async def _outcome(call: ActiveCall, call_next: Next) -> Result | Failure:
    try:
        return await call_next(call)
    except Failure as failure:
        return failure
    # SystemExit, or a CancelledError that nobody asked for, is this call's failure and no more.
    except BaseException as error:
        if call.context.cancelled and isinstance(error, asyncio.CancelledError):
            raise
        return log_and_hide(error, Code.TOOL_EXECUTION_FAILED, call.crash_message)
