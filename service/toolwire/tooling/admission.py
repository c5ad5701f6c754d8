"""Decides whether there is room for one more call."""

import asyncio
from collections import Counter
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext

from toolwire.errors import Code, Failure
from toolwire.tooling.call import Caller
from toolwire.tooling.definition import ToolDefinition


class Admission:
    """A call holds a place in the whole, with `async with`, for as long as its caller waits.

    It holds a place at its tool until it really ends. A tool that is stuck therefore fills its
    own places, and no other's.
    """

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._awaited = 0
        self._running: Counter[ToolDefinition] = Counter()

    async def __aenter__(self) -> None:
        if self._awaited >= self._limit:
            message = f"The server is at its limit of {self._limit} tool calls at a time."
            raise Failure(Code.OVERLOADED, message, reason="TOO_MANY_CALLS", retry_after=1)
        self._awaited += 1

    async def __aexit__(self, *details: object) -> None:
        self._awaited -= 1

    def turn(self, tool: ToolDefinition, caller: Caller) -> AbstractAsyncContextManager[None]:
        """Lines up the calls of one batch or run, so that they do not refuse one another."""
        if (limit := tool.options.max_concurrency) is None:
            return nullcontext()
        return caller.lanes.setdefault(tool.name, asyncio.Semaphore(limit))

    def admit(self, tool: ToolDefinition) -> Callable[[], None]:
        """Takes a place at the tool or raises `Overloaded`. Returns what gives it back."""
        if self._running[tool] >= (limit := tool.options.max_concurrency or self._limit):
            message = f"{tool.name} is at its limit of {limit} calls at a time."
            raise Failure(Code.OVERLOADED, message, reason="TOOL_BUSY", retry_after=1)
        self._running[tool] += 1

        def release() -> None:
            self._running[tool] -= 1

        return release
