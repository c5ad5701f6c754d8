"""The one path that every tool call takes, whatever its kind and wherever it came from."""

import asyncio
import math
import threading
import time
from collections import Counter
from collections.abc import Awaitable
from contextlib import suppress
from functools import partial

from toolwire.access.identity import Principal
from toolwire.errors import Code, Failure
from toolwire.injection.scopes import Scope
from toolwire.injection.threads import ThreadPool
from toolwire.settings import Settings
from toolwire.telemetry.logs import conceal, logger
from toolwire.tooling.call import ActiveCall, Call, CallRecord, Next, Result, Sink, Step
from toolwire.tooling.definition import Toolbox, ToolContext, ToolDefinition, find_tool, name_key
from toolwire.tooling.middleware import MiddlewareStep

# A timed-out call gets this long to roll back before its caller is told.
_UNWIND_SECONDS = 0.05
# Calls that were abandoned get this long to end when the app closes.
_CLOSE_SECONDS = 5


class Invoker:
    def __init__(self, tools: Toolbox, services: Scope, settings: Settings) -> None:
        self.tools = tools
        self._services = services
        self._settings = settings
        self._pools = {
            t.name: ThreadPool(t.name, settings.threads_per_tool) for t in tools.values()
        }
        self._loop, self._loop_thread = asyncio.get_running_loop(), threading.get_ident()
        self._awaited = 0
        self._running: Counter[str] = Counter()
        self._tasks: set[asyncio.Task[Result | Failure]] = set()
        # Each step does its part, and calls the rest of the chain.
        self._run_hosted = _chain(
            lambda call, call_next: call.request.oversight.approve(call, call_next),
            lambda call, call_next: call.request.oversight.start(call, call_next),
            _open_span,
            _queue,
            self._admit,
            self._supervise,
            self._limit_tool,
            self._open_scope,
            MiddlewareStep(settings.max_output_bytes),
            last=self._execute,
        )

    async def invoke(self, call: Call) -> Result:
        """Raises only `Failure`, or the caller's own cancellation."""
        with CallRecord(call, self.tools.get(name_key(call.name))) as record:
            call.oversight.check_repeat(call)
            toolbox = self.tools if call.toolbox is None else call.toolbox
            tool = find_tool(toolbox, call.name, call.caller.principal)
            active = ActiveCall(call, tool, record, self._settings.max_json_depth)
            result = await (self._run_hosted if tool.is_hosted else self._execute)(active)
            record.content["result"] = result.json
            return result

    async def _admit(self, call: ActiveCall, call_next: Next) -> Result:
        """Holds a place in the server for as long as the caller waits."""
        if self._awaited >= (limit := self._settings.max_concurrent_calls):
            message = f"The server is at its limit of {limit} tool calls at a time."
            raise Failure(Code.OVERLOADED, message, reason="TOO_MANY_CALLS", retry_after=1)
        self._awaited += 1
        try:
            self._prepare(call)
            return await call_next(call)
        finally:
            self._awaited -= 1

    async def _supervise(self, call: ActiveCall, call_next: Next) -> Result:
        """Runs the rest in a task of its own, so that a caller can leave one that will not stop."""
        loop, name = self._loop, call.tool.name
        task, woken = loop.create_task(_outcome(call, call_next)), loop.create_future()

        def wake(_: object = None) -> None:
            if task.done():
                self._tasks.discard(task)
            if not woken.done():
                woken.set_result(None)

        self._tasks.add(task)
        task.add_done_callback(wake)
        timer = loop.call_later(call.timeout, wake)
        try:
            await woken
        finally:
            timer.cancel()
            if not task.done():
                call.context.cancelled = True
                # A commit or a rollback that has begun is left to end.
                if not call.scope.closing:
                    task.cancel()
        if call.context.cancelled:
            await asyncio.wait([task], timeout=_UNWIND_SECONDS)
            raise Failure(Code.TOOL_TIMED_OUT, f"{name} did not finish within {call.timeout:g} s.")
        if task.cancelled():
            raise Failure(Code.TOOL_EXECUTION_FAILED, f"{name} cancelled its own task.")
        if isinstance(outcome := task.result(), Failure):
            # A span shows a failure's causes, which may hold what middleware has kept out of it.
            if call.tool.middleware:
                raise outcome from None
            raise outcome
        return outcome

    async def _limit_tool(self, call: ActiveCall, call_next: Next) -> Result:
        """Holds a place at the tool until the call really ends, so a stuck tool fills its own."""
        tool = call.tool
        limit = tool.options.max_concurrency or self._settings.max_concurrent_calls
        if self._running[tool.name] >= limit:
            message = f"{tool.name} is at its limit of {limit} calls at a time."
            raise Failure(Code.OVERLOADED, message, reason="TOOL_BUSY", retry_after=1)
        self._running[tool.name] += 1
        try:
            return await call_next(call)
        finally:
            self._running[tool.name] -= 1

    async def _open_scope(self, call: ActiveCall, call_next: Next) -> Result:
        async with call.scope:
            result = await call_next(call)
            # A tool that swallowed its cancellation must not commit.
            call.context.raise_if_cancelled()
            call.request.sink.result(result)
            return result

    async def _execute(self, call: ActiveCall) -> Result:
        call.bind()
        value = await call.tool.handler(call)
        # Middleware may shorten an output, so the limit is for what it returns.
        limit = math.inf if call.tool.middleware else self._settings.max_output_bytes
        return Result(call.tool.output.serialise(value, limit))

    def _prepare(self, call: ActiveCall) -> None:
        request, principal = call.request, call.request.caller.principal
        call.timeout = self.timeout_of(call.tool)
        call.context = ToolContext(
            call_id=request.call_id,
            run_id=request.run.run_id if request.run else None,
            principal=principal,
            idempotency_key=request.idempotency_key or request.call_id,
            deadline=min(time.monotonic() + call.timeout, request.caller.deadline),
            on_progress=partial(self._pass_on_progress, request.sink),
        )
        given = {Principal: principal, ToolContext: call.context, Call: request}
        consumers = call.tool.middleware + call.tool.factories
        call.scope = self._services.for_call(self._pools[call.tool.name], given, consumers)

    def _pass_on_progress(self, sink: Sink, message: str, fraction: float | None) -> None:
        if threading.get_ident() == self._loop_thread:
            return sink.progress(message, fraction)
        with suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(sink.progress, message, fraction)

    def timeout_of(self, tool: ToolDefinition) -> float:
        return tool.options.timeout or self._settings.tool_timeout

    async def close(self) -> None:
        if self._tasks:
            _, stuck = await asyncio.wait(self._tasks, timeout=_CLOSE_SECONDS)
            if stuck:
                logger.warning("%d tool calls would not stop. Their scopes stay open.", len(stuck))
        for pool in self._pools.values():
            pool.close()


def _chain(*steps: Step, last: Next) -> Next:
    if not steps:
        return last
    first, rest = steps[0], _chain(*steps[1:], last=last)
    return lambda call: first(call, rest)


def _open_span(call: ActiveCall, call_next: Next) -> Awaitable[Result]:
    call.record.begin()
    return call_next(call)


async def _queue(call: ActiveCall, call_next: Next) -> Result:
    """Lines up the calls of one batch or run, so that they do not refuse one another."""
    if (limit := call.tool.options.max_concurrency) is None:
        return await call_next(call)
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
        return conceal(error, Code.TOOL_EXECUTION_FAILED, call.crash_message)
