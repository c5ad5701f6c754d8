"""The user's functions around a tool call."""

import asyncio
import copy
import itertools
import json
import math
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from toolwire.errors import Code, Failure, Violation
from toolwire.injection.scopes import Scope
from toolwire.limits.offload import offload_if_large
from toolwire.schema.json_schema import Checker
from toolwire.schema.output import output_text, require_within
from toolwire.tooling.call import ActiveCall, Result
from toolwire.tooling.definition import ToolContext, ToolDefinition, ToolOptions
from toolwire.tooling.generators import NO_ITEMS, ItemMapper, send_item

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
        # None while the middleware has said nothing of items, which are then held for it.
        self._item_functions: tuple[ItemFunction, ...] | None = None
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

        Call it before `call_next()`. For any other tool it does nothing.
        """
        self._let_items_by("map_items", function)

    def pass_items(self) -> None:
        """Says that this middleware leaves a generator's items alone, so they need not wait for it.

        Call it before `call_next()`. For any other tool it does nothing.
        """
        self._let_items_by("pass_items")

    def map_progress(self, function: Callable[[str], str]) -> None:
        """Replaces each later progress message with what the function returns, in any thread."""
        self._context._progress_functions.insert(0, function)

    def _let_items_by(self, method: str, *functions: ItemFunction) -> None:
        if self._has_called_next and self._call.tool.item:
            raise RuntimeError(f"{method}() came after call_next(), too late for the items.")
        self._item_functions = (*(self._item_functions or ()), *functions)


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
        output = await layers.enter()
        text = _text_of(output)
        require_within(call.size_of(text) if text else 0, self._max_bytes)
        if not text.startswith("{"):
            fault = "It must return a JSON object, such as what call_next() gives."
            raise _invalid_output(call, fault)
        if call.tool.item is None:
            await self._check(call, text, layers.tool_output)
        elif text != layers.tool_output:
            await self._check_items(call, text, layers.tool_output)
        if not call.is_streamed:
            return Result(text)
        for item in json.loads(text)["items"]:  # Those that were held.
            context.raise_if_cancelled()
            await send_item(call, _text_of(item))
        return Result(NO_ITEMS)

    async def _map_item(self, call: ActiveCall, functions: list[ItemFunction], before: str) -> str:
        if not (text := _text_of(_apply(functions, json.loads(before)))):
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

    async def _check_items(self, call: ActiveCall, text: str, before: str) -> None:
        checker = self._checker_of(call.tool)

        def faults_in(output: str) -> list[Violation]:
            return [fault for item in json.loads(output)["items"] for fault in checker.faults(item)]

        def new_fault() -> Violation | None:
            """Goes by the kind of fault, since filtering moves an item from its place."""
            faults = faults_in(text)
            old = set(faults_in(before)) if faults and before else ()
            return next((fault for fault in faults if fault not in old), None)

        if fault := await offload_if_large(new_fault, len(text) + len(before)):
            raise _invalid_output(call, f"In an item: {fault}")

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


def _apply(functions: Sequence[ItemFunction], item: Any) -> Any:
    for function in functions:
        item = function(item)
    return item


def _is_echo(returned: Any, given: Any, functions: Sequence[ItemFunction]) -> bool:
    """Whether a layer returned an item as it got it, or with no more than its own mapping again.

    Middleware that also serves plain tools masks whatever `call_next()` gives.
    """
    if returned == given:
        return True
    again = _apply(functions, copy.deepcopy(given))
    # A mapping such as encryption gives another value each time, so nothing can be told from it.
    return bool(returned == again or again != _apply(functions, copy.deepcopy(given)))


def _invalid_output(call: ActiveCall, fault: str) -> Failure:
    message = f"What middleware returned does not fit the output of {call.tool.name}. {fault}"
    return Failure(Code.TOOL_EXECUTION_FAILED, message, reason="OUTPUT_INVALID")


class _Layers:
    """One call's way through its middleware, with the tool as the last layer.

    A generator's items go outwards as they are yielded, through the layers that map or pass them,
    as far as the first that does neither. The items which that layer returns go on in the same way.
    """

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

    async def enter(self, outer: tuple[Invocation, ...] = ()) -> Any:
        """`outer` are the layers around this one, the innermost first."""
        call, depth = self._call, len(outer)
        if depth == len(call.tool.middleware):
            return await self._enter_tool(outer)
        invocation, tries = Invocation(call, self._context), itertools.count()
        rest = Inner(partial(self._try, (invocation, *outer)))
        # What the last try gave, if it succeeded and this layer maps or passes items.
        passed = ""

        async def call_next() -> Any:
            nonlocal passed
            if next(tries) and not call.tool.options.is_repeatable:
                fault = f"{call.tool.name} is not read_only or idempotent"
                raise RuntimeError(f"call_next() was called twice, but {fault}.")
            invocation._has_called_next, passed = True, ""
            output = await rest.run()
            if call.tool.item and invocation._item_functions is not None:
                passed = _text_of(output)
            return output

        try:
            output = await self._scope.build(call.tool.middleware[depth], (invocation, call_next))
        finally:
            await rest.close()
        if call.tool.item is None:
            return output
        if passed:
            return self._as_passed(output, json.loads(passed), invocation._item_functions or ())
        return await self._own_items(output, outer)

    async def _enter_tool(self, outer: tuple[Invocation, ...]) -> Any:
        call = self._call
        if self._has_run:
            call.rebind()
        self._has_run = True
        call.holds_items = any(layer._item_functions is None for layer in outer)
        self.tool_output = (await self._run_tool(self._mapper(outer))).json
        return json.loads(self.tool_output)

    def _mapper(self, outer: tuple[Invocation, ...]) -> ItemMapper | None:
        """Takes an item as far out as the next layer that holds items."""
        passing = itertools.takewhile(lambda layer: layer._item_functions is not None, outer)
        functions = [each for layer in passing for each in layer._item_functions or ()]
        return partial(self._map_item, self._call, functions) if functions else None

    def _as_passed(self, output: Any, given: Any, functions: Sequence[ItemFunction]) -> Any:
        """The items have gone by this layer, so what it returns cannot change them."""
        items, before = self._items_in(output), given["items"]
        pairs = zip(items, before, strict=False)
        if len(items) == len(before) and all(_is_echo(*pair, functions) for pair in pairs):
            return given
        raise _invalid_output(
            self._call,
            "It called pass_items() or map_items(), and then returned other items. Make the whole "
            "change in map_items(function), or call neither, and the items are held for it.",
        )

    async def _own_items(self, output: Any, outer: tuple[Invocation, ...]) -> Any:
        """Those of a layer that held the items, or that answers in the tool's place."""
        if self._call.has_sent_items:
            fault = "The stream failed after it had sent items, so nothing can answer in its place."
            raise _invalid_output(self._call, fault)
        items = self._items_in(output)
        if map_item := self._mapper(outer):
            items = [json.loads(await map_item(_text_of(item))) for item in items]
        return {"items": items}

    def _items_in(self, output: Any) -> list[Any]:
        match json.loads(_text_of(output) or "null"):
            case {"items": list(items), **others} if not others:
                return items
        fault = 'For a generator it must return {"items": [...]} as JSON, as call_next() does.'
        raise _invalid_output(self._call, fault)

    async def _try(self, outer: tuple[Invocation, ...]) -> Any:
        tool = self._call.tool
        if self._call.has_sent_items:
            fault = f"{tool.name} has sent items, which would be repeated"
            raise RuntimeError(f"call_next() was called twice, but {fault}.")
        await self._scope.discard_failed()
        self._context.raise_if_cancelled()
        try:
            return await self.enter(outer)
        except BaseException as error:
            # Middleware may answer in the tool's place, but cannot have its work committed.
            self._scope.fail((*tool.middleware[len(outer) :], *tool.factories), error)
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
