"""Decides whether there is room for one more call."""

import asyncio
from collections import Counter
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext

from toolwire.errors import Code, Failure
from toolwire.tooling.call import Caller
from toolwire.tooling.definition import ToolDefinition


class Admission:
    def __init__(self) -> None:
        self._running: Counter[ToolDefinition] = Counter()

    def turn(self, tool: ToolDefinition, caller: Caller) -> AbstractAsyncContextManager[None]:
        """Lines up the calls of one batch or run, so that they do not refuse one another."""
        if (limit := tool.options.max_concurrency) is None:
            return nullcontext()
        return caller.lanes.setdefault(tool.name, asyncio.Semaphore(limit))

    def admit(self, tool: ToolDefinition) -> Callable[[], None]:
        """Takes a place or raises `Overloaded`. Returns the function that gives it back."""
        if (limit := tool.options.max_concurrency) and self._running[tool] >= limit:
            message = f"{tool.name} is at its limit of {limit} calls at a time."
            raise Failure(Code.OVERLOADED, message, reason="TOOL_BUSY", retry_after=1)
        self._running[tool] += 1

        def release() -> None:
            self._running[tool] -= 1

        return release
