"""A run's context: what its caller sends for the app's own code, and not for the model."""

import copy
import re
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from toolwire.errors import Code, Failure, StartupError, Violation
from toolwire.injection.signatures import label
from toolwire.limits.capacity import CallerKey
from toolwire.limits.offload import is_large, offload_if_large
from toolwire.limits.threads import ThreadPool
from toolwire.schema.binding import Binder
from toolwire.schema.codecs import InputCodec
from toolwire.schema.normalise import summary_of
from toolwire.telemetry.logs import hiding_errors
from toolwire.tooling.call import JsonArguments
from toolwire.tooling.inputs import input_faults, is_model

# What a run adds to its scopes: under its context's type, what makes a copy of the context.
Provided = Mapping[Any, Callable[[], Awaitable[Any]]]

_EMPTY = re.compile(r"\ufeff?\s*+(\{\s*+\}\s*+)?")


def context_binder(context_type: Any, owner: str) -> Binder:
    problem = f"{owner} has {label(context_type)} as its context. Use a pydantic model or a "
    problem += "dataclass, with fields that can travel as JSON."
    if not is_model(context_type):
        raise StartupError(problem)
    if faults := list(input_faults(f"{owner}'s context", context_type)):
        raise StartupError(*faults)
    try:
        binder = Binder(context_type)
    except Exception as error:  # A type's own hooks run here, and may raise anything.
        raise StartupError(problem) from error
    if binder.schema.get("type") != "object":
        raise StartupError(problem)
    return binder


def is_empty(context_json: str) -> bool:
    return bool(_EMPTY.fullmatch(context_json))


class RunContext:
    """Gives each scope a copy, since a recovered run would know nothing of a change to it."""

    def __init__(
        self, codec: InputCodec, text: str, max_depth: int, pool: ThreadPool, caller_key: CallerKey
    ) -> None:
        self._codec = codec
        self._text = text
        self._max_depth = max_depth
        self._to_thread = partial(pool.run, caller_key)
        self._size = JsonArguments(text).size()
        self._seconds = 0.0
        self._original: Any = None

    async def bind(self) -> None:
        """Raises `InvalidRequest`."""
        bound = await self.copy()
        # The objects of a large one far outweigh its text, and a durable run may wait for days.
        self._original = None if is_large(self._size) else bound

    async def copy(self) -> Any:
        return await offload_if_large(self._make, self._size, self._seconds, self._to_thread)

    def _make(self) -> Any:
        began = time.perf_counter()
        try:
            with hiding_errors(
                Code.INTERNAL, "The run's context could not be read.", BaseException
            ):
                if self._original is not None:
                    with suppress(TypeError):  # It holds something that cannot be copied.
                        return copy.deepcopy(self._original)
                return self._bind()
        finally:
            self._seconds += time.perf_counter() - began

    def _bind(self) -> Any:
        try:
            return self._codec.bind(self._text, self._max_depth)
        except Failure as failure:
            if failure.code is not Code.TOOL_INPUT_INVALID:
                raise
            raise _invalid(failure) from None


def _invalid(failure: Failure) -> Failure:
    violations = [
        Violation(f"context.{each.field}".removesuffix("."), each.description)
        for each in failure.violations
    ]
    reason = None if failure.reason == failure.code.name else failure.reason
    message = f"The context is invalid. {summary_of(violations)}"
    return Failure(Code.INVALID_REQUEST, message, reason=reason, violations=violations)
