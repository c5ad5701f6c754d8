"""The user's functions around a tool call."""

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
from toolwire.injection.scopes import Scope
from toolwire.limits.offload import offload_if_large
from toolwire.schema.json_schema import Checker
from toolwire.schema.output import output_text, require_within
from toolwire.tooling.call import ActiveCall, Result
from toolwire.tooling.definition import ToolContext, ToolDefinition, ToolOptions
from toolwire.tooling.generators import NO_ITEMS, ItemMapper

CallNext = Callable[[], Awaitable[dict[str, Any]]]
"""Runs the rest of the middleware and the tool. Returns the output, or raises what they raised."""

ItemFunction = Callable[[Any], Any]
RunTool = Callable[[ItemMapper | None], Awaitable[Result]]


class Invocation:
    """A tool call, as middleware sees it."""

    __slots__ = ("_call", "_context", "_has_called_next", "_input", "_item_functions")

    def __init__(self, call: ActiveCall, context: ToolContext) -> None:
        self._call = call
        self._context = context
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
                self._input = copy.deepcopy(self._call.bind())
            except TypeError:  # It holds something that cannot be copied, such as an iterator.
                self._input = self._call.new_input()
        return self._input

    @property
    def context(self) -> ToolContext:
        return self._context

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


class MiddlewareRunner:
    """Runs a call's middleware, and holds what it returns to the tool's output schema."""

    def __init__(self, max_output_bytes: int) -> None:
        self._max_bytes = max_output_bytes
        # By tool name. A generator's is for one item.
        self._checkers: dict[str, Checker] = {}

    async def run(
        self, call: ActiveCall, context: ToolContext, scope: Scope, run_tool: RunTool
    ) -> Result:
        layers = _Layers(call, context, scope, run_tool, self._map_item)
        output = await layers.enter(0)
        if call.tool.item:
            return Result(NO_ITEMS if call.is_streamed else layers.tool_output)
        text = _text_of(output)
        require_within(call.size_of(text) if text else 0, self._max_bytes)
        if not text.startswith("{"):
            fault = "It must return a JSON object, such as what call_next() gives."
            raise _invalid_output(call, fault)
        await self._check(call, text, layers.tool_output)
        return Result(text)

    async def _map_item(self, call: ActiveCall, functions: list[ItemFunction], before: str) -> str:
        item = json.loads(before)
        for function in functions:
            item = function(item)
        if not (text := _text_of(item)):
            raise _invalid_output(call, "Give map_items a plain function that returns JSON.")
        await self._check(call, text, before)
        return text

    async def _check(self, call: ActiveCall, text: str, before: str) -> None:
        if text != before:
            # pydantic lets an output break its own constraints, and that is no fault of middleware.
            outputs = json.loads(text), json.loads(before or "0")
            check = partial(self._checker_of(call.tool).new_fault, *outputs)
            if fault := await offload_if_large(check, len(text)):
                raise _invalid_output(call, str(fault))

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


def _invalid_output(call: ActiveCall, fault: str) -> Failure:
    message = f"What middleware returned does not fit the output of {call.tool.name}. {fault}"
    return Failure(Code.TOOL_EXECUTION_FAILED, message, reason="OUTPUT_INVALID")


class _Layers:
    """One call's way through its middleware, with the tool as the last layer."""

    def __init__(
        self,
        call: ActiveCall,
        context: ToolContext,
        scope: Scope,
        run_tool: RunTool,
        map_item: Callable[[ActiveCall, list[ItemFunction], str], Awaitable[str]],
    ) -> None:
        self._call = call
        self._context = context
        self._scope = scope
        self._run_tool = run_tool
        self._map_item = map_item
        self.tool_output = ""
        self._has_run = False
        # By depth: what each layer has given to `map_items`, since it was last entered.
        self._item_functions: dict[int, tuple[ItemFunction, ...]] = {}

    async def enter(self, depth: int) -> Any:
        call = self._call
        if depth == len(call.tool.middleware):
            return await self._enter_tool()
        invocation, tries = Invocation(call, self._context), itertools.count()
        rest = Inner(partial(self._try_generator if call.tool.item else self._try, depth + 1))

        async def call_next() -> Any:
            if next(tries) and not call.tool.options.is_repeatable:
                fault = f"{call.tool.name} is not read_only or idempotent"
                raise RuntimeError(f"call_next() was called twice, but {fault}.")
            invocation._has_called_next = True
            self._item_functions[depth] = invocation._item_functions
            return await rest.run()

        try:
            output = await self._scope.build(call.tool.middleware[depth], (invocation, call_next))
        finally:
            await rest.close()
        return self._unchanged(output, invocation) if call.tool.item else output

    async def _enter_tool(self) -> Any:
        if self._has_run:
            self._call.rebind()
        self._has_run = True
        # The innermost layer's functions apply first.
        functions = [each for layer in reversed(self._item_functions.values()) for each in layer]
        map_item = partial(self._map_item, self._call, functions) if functions else None
        self.tool_output = (await self._run_tool(map_item)).json
        return json.loads(self.tool_output)

    def _unchanged(self, output: Any, invocation: Invocation) -> Any:
        """A generator's result, which a layer may change only through `map_items`."""
        if invocation._has_called_next and self.tool_output:
            given = json.loads(self.tool_output)
            if invocation._item_functions or output == given:
                return given
        raise _invalid_output(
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
        tool = self._call.tool
        await self._scope.discard_failed()
        self._context.raise_if_cancelled()
        try:
            return await self.enter(depth)
        except BaseException as error:
            # Middleware may answer in the tool's place, but cannot have its work committed.
            self._scope.fail((*tool.middleware[depth:], *tool.factories), error)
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
