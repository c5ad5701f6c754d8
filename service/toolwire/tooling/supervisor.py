"""Keeps a call's timeout and cancellation, whatever the tool does."""

import asyncio
from collections.abc import Awaitable, Callable

from toolwire.errors import Code, Failure
from toolwire.injection.scopes import Scope
from toolwire.telemetry.logs import conceal, logger
from toolwire.tooling.context import ToolContext

# A timed-out call gets this long to roll back before its caller is told.
_UNWIND_SECONDS = 0.05
# Calls that were abandoned get this long to end when the app closes.
_CLOSE_SECONDS = 5


class Supervisor:
    """Runs each call in a task of its own, so that a caller can leave one that will not stop."""

    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[str | Failure]] = set()

    async def run(
        self,
        work: Callable[[], Awaitable[str]],
        *,
        name: str,
        timeout: float,
        context: ToolContext,
        scope: Scope,
        when_done: Callable[[], None],
    ) -> str:
        loop = asyncio.get_running_loop()
        task = loop.create_task(_outcome(work, name, context))
        woken = loop.create_future()

        def wake() -> None:
            if not woken.done():
                woken.set_result(None)

        def finished(task: asyncio.Task[str | Failure]) -> None:
            self._tasks.discard(task)
            when_done()
            wake()

        self._tasks.add(task)
        task.add_done_callback(finished)
        timer = loop.call_later(timeout, wake)
        try:
            await woken
        finally:
            timer.cancel()
            if not task.done():
                context.cancelled = True
                # A commit or a rollback that has begun is left to end.
                if not scope.closing:
                    task.cancel()
        if context.cancelled:
            await asyncio.wait([task], timeout=_UNWIND_SECONDS)
            raise Failure(Code.TOOL_TIMED_OUT, f"{name} did not finish within {timeout:g} s.")
        if task.cancelled():
            raise Failure(Code.TOOL_EXECUTION_FAILED, f"{name} cancelled its own task.")
        if isinstance(outcome := task.result(), Failure):
            raise outcome
        return outcome

    async def close(self) -> None:
        if self._tasks:
            _, stuck = await asyncio.wait(self._tasks, timeout=_CLOSE_SECONDS)
            if stuck:
                logger.warning("%d tool calls would not stop. Their scopes stay open.", len(stuck))


async def _outcome(
    work: Callable[[], Awaitable[str]], name: str, context: ToolContext
) -> str | Failure:
    try:
        return await work()
    except Failure as failure:
        return failure
    # SystemExit, or a CancelledError that nobody asked for, is this call's failure and no more.
    except BaseException as error:
        if context.cancelled and isinstance(error, asyncio.CancelledError):
            raise
        message = f"{name} failed unexpectedly in call {context.call_id}."
        return conceal(error, Code.TOOL_EXECUTION_FAILED, message)
