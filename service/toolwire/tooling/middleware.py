"""The user's functions around a tool call, as one step of the invoker's chain."""

import asyncio
import copy
import itertools
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any

from toolwire.errors import Code, Failure
from toolwire.schema.binding import LARGE_INPUT
from toolwire.schema.json_schema import Checker
from toolwire.schema.output import output_text
from toolwire.tooling.call import ActiveCall, Next, Result
from toolwire.tooling.definition import ToolContext, ToolDefinition, ToolOptions

CallNext = Callable[[], Awaitable[dict[str, Any]]]
"""Runs the rest of the middleware and the tool. Returns the output, or raises what they raised."""


class Invocation:
    """A tool call, as middleware sees it."""

    __slots__ = ("_call", "_input")

    def __init__(self, call: ActiveCall) -> None:
        self._call = call
        self._input: Any = None

    @property
    def name(self) -> str:
        return self._call.tool.name

    @property
    def input(self) -> Any:
        """A copy of the bound input, so that the tool gets what was sent and approved."""
        if self._input is None:
            try:
                self._input = copy.deepcopy(self._call.input)
            except TypeError:  # It holds something that cannot be copied, such as an iterator.
                self._input = self._call.bound_anew()
        return self._input

    @property
    def context(self) -> ToolContext:
        return self._call.context

    @property
    def options(self) -> ToolOptions:
        """The keywords of the tool's `@tool`, as attributes."""
        return self._call.tool.options


class MiddlewareStep:
    def __init__(self, max_output_bytes: int) -> None:
        self._max_bytes = max_output_bytes
        self._checkers: dict[str, Checker] = {}

    def __call__(self, call: ActiveCall, call_next: Next) -> Awaitable[Result]:
        return self._around(call, call_next) if call.tool.middleware else call_next(call)

    async def _around(self, call: ActiveCall, call_next: Next) -> Result:
        layers = _Layers(call, call_next)
        output = await layers.enter(0)
        try:
            text = output_text(output, self._max_bytes)
        except (TypeError, ValueError):
            text = ""
        if not text.startswith("{"):
            raise _misfit(call, "It must return a JSON object, such as what call_next() gives.")
        if text != layers.tool_output:
            # pydantic lets an output break its own constraints, and that is no fault of middleware.
            outputs = json.loads(text), json.loads(layers.tool_output or "0")
            check = partial(self._checker_of(call.tool).new_fault, *outputs)
            if fault := (await asyncio.to_thread(check) if len(text) > LARGE_INPUT else check()):
                raise _misfit(call, str(fault))
        return Result(text)

    def _checker_of(self, tool: ToolDefinition) -> Checker:
        if tool.name not in self._checkers:
            self._checkers[tool.name] = Checker(tool.output.schema, with_formats=True)
        return self._checkers[tool.name]


def _misfit(call: ActiveCall, fault: str) -> Failure:
    message = f"What middleware returned does not fit the output of {call.tool.name}. {fault}"
    return Failure(Code.TOOL_EXECUTION_FAILED, message, reason="OUTPUT_INVALID")


class _Layers:
    """One call's way through its middleware, with the tool as the last layer."""

    def __init__(self, call: ActiveCall, run_tool: Next) -> None:
        self._call = call
        self.tool_output = ""
        self._run_tool = run_tool
        self._has_run = False

    async def enter(self, depth: int) -> Any:
        call = self._call
        if depth == len(call.tool.middleware):
            if self._has_run:  # The last try may have changed its input.
                call.input = call.bound_anew()
            self._has_run = True
            self.tool_output = (await self._run_tool(call)).json
            return json.loads(self.tool_output)
        rest, tries = Inner(partial(self._try, depth + 1)), itertools.count()

        async def call_next() -> Any:
            if next(tries) and not call.tool.options.is_repeatable:
                fault = f"{call.tool.name} is not read_only or idempotent"
                raise RuntimeError(f"call_next() was called twice, but {fault}.")
            return await rest.run()

        try:
            return await call.scope.build(
                call.tool.middleware[depth], (Invocation(call), call_next)
            )
        finally:
            await rest.close()

    async def _try(self, depth: int) -> Any:
        call, tool = self._call, self._call.tool
        await call.scope.discard_failed()
        call.context.raise_if_cancelled()
        try:
            return await self.enter(depth)
        except BaseException as error:
            # Middleware may answer in the tool's place, but cannot have its work committed.
            call.scope.fail((*tool.middleware[depth:], *tool.factories), error)
            raise


class Inner:
    """The layers inside one middleware, which it may run from any task while it lasts."""

    def __init__(self, layers: Callable[..., Awaitable[Any]]) -> None:
        self._layers = layers
        # A scope builds one thing at a time, so two tries take turns.
        self._turn = asyncio.Lock()
        self._task: asyncio.Task[Any] | None = None
        self._is_closed = False

    async def run(self, *arguments: Any, **keywords: Any) -> Any:
        async with self._turn:
            if self._is_closed:
                raise RuntimeError("call_next was called after its middleware returned.")
            self._task = asyncio.current_task()
            try:
                return await self._layers(*arguments, **keywords)
            finally:
                self._task = None

    async def close(self) -> None:
        """Stops a try that the middleware left running, which must not outlive the scope."""
        self._is_closed = True
        if self._task:
            self._task.cancel()
        while self._task:
            with suppress(asyncio.CancelledError):
                async with self._turn:
                    pass
