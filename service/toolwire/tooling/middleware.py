"""The user's functions around a tool call, as one step of the invoker's chain."""

import asyncio
import copy
import itertools
import json
import math
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any

from toolwire.errors import Code, Failure
from toolwire.limits.offload import offload_if_large
from toolwire.schema.json_schema import Checker
from toolwire.schema.output import output_text, require_within
from toolwire.tooling.call import ActiveCall, Next, Result
from toolwire.tooling.definition import ToolContext, ToolDefinition, ToolOptions
from toolwire.tooling.generators import NO_ITEMS

CallNext = Callable[[], Awaitable[dict[str, Any]]]
"""Runs the rest of the middleware and the tool. Returns the output, or raises what they raised."""

ItemFunction = Callable[[Any], Any]


class Invocation:
    """A tool call, as middleware sees it."""

    __slots__ = ("_call", "_has_called_next", "_input", "_item_functions")

    def __init__(self, call: ActiveCall) -> None:
        self._call = call
        self._input: Any = None
        self._item_functions: tuple[ItemFunction, ...] = ()
        self._has_called_next = False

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

    def map_items(self, function: Callable[[Any], Any]) -> None:
        """Replaces each of a generator's items, as parsed JSON, with what the function returns.

        Call it before `call_next()`. What this middleware then returns for a generator is ignored.
        For any other tool it does nothing.
        """
        if self._has_called_next and self._call.tool.item:
            raise RuntimeError("map_items() came after call_next(), too late to change the items.")
        self._item_functions += (function,)


class MiddlewareStep:
    def __init__(self, max_output_bytes: int) -> None:
        self._max_bytes = max_output_bytes
        # By tool name. A generator's is for one item.
        self._checkers: dict[str, Checker] = {}

    def __call__(self, call: ActiveCall, call_next: Next) -> Awaitable[Result]:
        return (self._around_generator if call.tool.item else self._around)(call, call_next)

    async def _around(self, call: ActiveCall, call_next: Next) -> Result:
        layers = _Layers(call, call_next)
        text = _text_of(await layers.enter(0))
        require_within(call.size_of(text) if text else 0, self._max_bytes)
        if not text.startswith("{"):
            raise _misfit(call, "It must return a JSON object, such as what call_next() gives.")
        await self._check(call, text, layers.tool_output)
        return Result(text)

    async def _around_generator(self, call: ActiveCall, call_next: Next) -> Result:
        layers = _Layers(call, call_next)
        call.map_item = partial(self._map_item, call, layers)
        try:
            await layers.enter(0)
        finally:
            call.map_item = None  # A cycle would keep the call's payload in memory.
        return Result(NO_ITEMS if call.is_streamed else layers.tool_output)

    async def _map_item(self, call: ActiveCall, layers: "_Layers", before: str) -> str:
        if not (functions := layers.item_functions()):
            return before
        item = json.loads(before)
        for function in functions:
            item = function(item)
        if not (text := _text_of(item)):
            raise _misfit(call, "Give map_items a plain function that returns JSON.")
        await self._check(call, text, before)
        return text

    async def _check(self, call: ActiveCall, text: str, before: str) -> None:
        if text != before:
            # pydantic lets an output break its own constraints, and that is no fault of middleware.
            outputs = json.loads(text), json.loads(before or "0")
            check = partial(self._checker_of(call.tool).new_fault, *outputs)
            if fault := await offload_if_large(check, len(text)):
                raise _misfit(call, str(fault))

    def _checker_of(self, tool: ToolDefinition) -> Checker:
        if tool.name not in self._checkers:
            schema = (tool.item or tool.output).schema
            self._checkers[tool.name] = Checker(schema, with_formats=True)
        return self._checkers[tool.name]


def _text_of(output: Any) -> str:
    """Empty for what is not JSON."""
    try:
        return output_text(output, math.inf)
    except (TypeError, ValueError):
        return ""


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
        # By depth: what each layer has given to `map_items`, since it was last entered.
        self._item_functions: dict[int, tuple[ItemFunction, ...]] = {}

    def item_functions(self) -> list[ItemFunction]:
        """In the order that they apply: the innermost layer's first."""
        return [each for layer in reversed(self._item_functions.values()) for each in layer]

    async def enter(self, depth: int) -> Any:
        call = self._call
        if depth == len(call.tool.middleware):
            if self._has_run:  # The last try may have changed its input.
                call.input = call.bound_anew()
            self._has_run = True
            self.tool_output = (await self._run_tool(call)).json
            return json.loads(self.tool_output)
        invocation, tries = Invocation(call), itertools.count()
        rest = Inner(partial(self._try_generator if call.tool.item else self._try, depth + 1))

        async def call_next() -> Any:
            if next(tries) and not call.tool.options.is_repeatable:
                fault = f"{call.tool.name} is not read_only or idempotent"
                raise RuntimeError(f"call_next() was called twice, but {fault}.")
            invocation._has_called_next = True
            self._item_functions[depth] = invocation._item_functions
            return await rest.run()

        try:
            output = await call.scope.build(call.tool.middleware[depth], (invocation, call_next))
        finally:
            await rest.close()
        return self._unchanged(output, invocation) if call.tool.item else output

    def _unchanged(self, output: Any, invocation: Invocation) -> Any:
        """A generator's result, which a layer may change only through `map_items`."""
        if invocation._has_called_next and self.tool_output:
            given = json.loads(self.tool_output)
            if invocation._item_functions or output == given:
                return given
        raise _misfit(
            self._call,
            "It is a generator, so middleware can neither change its result nor answer in its "
            "place. To change each item, use call.map_items(function) before call_next().",
        )

    async def _try_generator(self, depth: int) -> Any:
        """Leaves `tool_output` empty unless the try succeeds."""
        try:
            if self._call.has_sent_items:
                fault = f"{self._call.tool.name} has sent items, which would be repeated"
                raise RuntimeError(f"call_next() was called twice, but {fault}.")
            return await self._try(depth)
        except BaseException:
            self.tool_output = ""
            raise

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
