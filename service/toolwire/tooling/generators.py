"""Tools that are generators: how to tell one, and how its items reach the caller."""

import asyncio
import contextlib
import contextvars
import inspect
import math
import time
from collections import abc
from collections.abc import AsyncGenerator, AsyncIterable, Awaitable, Callable, Iterable, Iterator
from contextlib import aclosing
from functools import partial
from typing import Any, Never, NoReturn, get_args, get_origin

from toolwire.errors import Code, Failure, StartupError
from toolwire.injection.annotations import plain_type
from toolwire.injection.factories import Factory, Kind, kind_of
from toolwire.injection.scopes import Scope
from toolwire.injection.signatures import label, layers
from toolwire.limits.threads import Thread
from toolwire.schema.output import require_within, too_large
from toolwire.tooling.call import ITEMS_HELD, ActiveCall, Result
from toolwire.tooling.definition import ToolContext

# What middleware makes of the JSON of each item.
ItemMapper = Callable[[str], Awaitable[str]]

NO_ITEMS = '{"items":[]}'

_ASYNC = (abc.AsyncIterator, abc.AsyncGenerator, abc.AsyncIterable)
_SYNC = (abc.Iterator, abc.Generator, abc.Iterable)
# How long items are worked on at a stretch, on the event loop or in a thread.
_SLICE_SECONDS = 0.002
# What a generator may declare that it returns.
_NO_RETURN = (None, type(None), Any, Never, NoReturn)
_INSTEAD = "Yield the value, or raise ToolError to report a failure."


def streams(function: Any, returned: Any) -> bool:
    """The declared type decides. Raises if the function yields, but does not declare items."""
    if getattr(function, "__globals__", None) is vars(contextlib):
        raise StartupError(f"{label(function)} is a context manager. Provide it as a service.")
    is_declared = _origin(returned) in (*_SYNC, *_ASYNC)
    if _yields(function) and not is_declared:
        raise StartupError(
            f"{label(function)} is a generator, but its output is declared as {label(returned)}. "
            "Declare Iterator[T] or AsyncIterator[T], where T is the type of one item."
        )
    result = get_args(plain_type(returned))[2:] if is_declared else ()
    if result and result[0] not in _NO_RETURN:
        raise StartupError(
            f"{label(function)} declares that it returns {label(result[0])}, but a caller gets "
            f"only a generator's items. Declare Iterator[T]. {_INSTEAD}"
        )
    return is_declared


def item_type(returned: Any) -> Any:
    return next(iter(get_args(plain_type(returned))), Any)


def generator_kind(function: Any, returned: Any) -> Kind:
    """How to call a function that `streams`. A blocking one keeps a thread for its steps."""
    kind = kind_of(function)
    if kind == "context" or (kind != "async_context" and _origin(returned) not in _ASYNC):
        return "blocking"
    return "async" if kind == "async" or _yields(function) else "brief"


def _origin(annotation: Any) -> Any:
    plain = plain_type(annotation)
    return get_origin(plain) or plain


def _yields(function: Any) -> bool:
    """Does not look beneath a decorator, which may make anything of a generator, such as a list."""
    for layer in layers(function):
        if inspect.isgeneratorfunction(layer) or inspect.isasyncgenfunction(layer):
            return True
        if hasattr(layer, "__wrapped__"):
            break
    return False


async def deliver_items(
    items: Any,
    call: ActiveCall,
    context: ToolContext,
    scope: Scope,
    map_item: ItemMapper | None,
    max_bytes: int,
) -> Result:
    """Runs a generator to its end, or closes it. The result has the items that were kept."""
    if isinstance(items, str | bytes):  # Each character would go out as an item.
        raise _returned_a_value(call)
    # A function that is declared as `Iterable[T] | None` may return either.
    texts = _texts_of(() if items is None else items, call, scope.given_thread)
    # As a step of the scope, which then gives back a thread that it has only borrowed.
    result: Result = await scope.build(_DELIVERY, (texts, call, context, map_item, max_bytes))
    return result


async def _deliver(
    texts: AsyncGenerator[str, None],
    call: ActiveCall,
    context: ToolContext,
    map_item: ItemMapper | None,
    max_bytes: int,
) -> Result:
    kept, size = bytearray(), len(NO_ITEMS) - 1
    pause_at = time.monotonic() + _SLICE_SECONDS
    async with aclosing(texts):
        async for text in texts:
            context.raise_if_cancelled()
            if map_item:
                text = await map_item(text)
            if _flows(call):
                require_within(call.size_of(text), max_bytes, "An item")
                await send_item(call, text)
            elif (size := size + call.size_of(text) + 1) > max_bytes:
                fix = "" if call.is_streamed else " Ask for fewer, or stream the call."
                held = f" {ITEMS_HELD}" if call.holds_items else ""
                raise too_large(f"The items are over the limit of {max_bytes:,} bytes.{fix}{held}")
            else:
                kept += b"," + text.encode()
            if time.monotonic() > pause_at:  # The generator may never await.
                await asyncio.sleep(0)
                pause_at = time.monotonic() + _SLICE_SECONDS
    return Result(f'{{"items":[{kept[1:].decode()}]}}')


_DELIVERY = Factory(name="the delivery of items", make=_deliver, kind="async")


def _flows(call: ActiveCall) -> bool:
    return call.is_streamed and not call.holds_items


async def send_item(call: ActiveCall, text: str) -> None:
    call.has_sent_items = True
    await call.request.sink.item(text)


def _texts_of(items: Any, call: ActiveCall, thread: Thread | None) -> AsyncGenerator[str, None]:
    """Each item is serialised before the next step, which may change it."""
    assert call.tool.item
    serialise = partial(call.tool.item.serialise, max_bytes=math.inf)
    if isinstance(items, AsyncIterable):
        return _on_loop(items, serialise)
    if thread is None:  # A decorator has gathered an async generator's items.
        return _on_loop(_each(_to_the_end(iter(items), call)), serialise)
    return _in_thread(items, call, serialise, thread)


def _to_the_end(iterator: Iterator[Any], call: ActiveCall) -> Iterator[Any]:
    """A `for` loop would drop what a generator returns."""
    while True:
        try:
            item = next(iterator)
        except StopIteration as end:
            if end.value is None:
                return
            raise _returned_a_value(call) from None
        yield item


def _returned_a_value(call: ActiveCall) -> Failure:
    """It does not quote the value, which no middleware has seen."""
    message = f"{call.tool.name} returned a value, but a caller gets only its items. {_INSTEAD}"
    return Failure(Code.TOOL_EXECUTION_FAILED, message, reason="OUTPUT_INVALID")


async def _each(items: Iterable[Any]) -> AsyncGenerator[Any, None]:
    for item in items:
        yield item


async def _on_loop(
    items: AsyncIterable[Any], serialise: Callable[[Any], str]
) -> AsyncGenerator[str, None]:
    iterator = aiter(items)
    try:
        async for item in iterator:
            yield serialise(item)
    finally:
        if close := getattr(iterator, "aclose", None):
            await close()


async def _in_thread(
    items: Iterable[Any], call: ActiveCall, serialise: Callable[[Any], str], thread: Thread
) -> AsyncGenerator[str, None]:
    """A trip to the thread costs far more than most items, so it brings many, unless they flow."""
    seconds = 0 if _flows(call) else _SLICE_SECONDS
    context = contextvars.copy_context()
    iterator: Iterator[Any] = await thread.run(partial(iter, items), context)
    checked = _to_the_end(iterator, call)

    def take() -> list[str]:
        texts, end = [], time.monotonic() + seconds
        for item in checked:
            texts.append(serialise(item))
            if time.monotonic() >= end:
                break
        return texts

    try:
        while texts := await thread.run(take, context):
            for text in texts:
                yield text
    finally:
        if close := getattr(iterator, "close", None):
            await thread.run(close, context)
