"""Spans that outlast a process: a durable run's, and those of its calls.

A process that is killed cannot end its spans, and what it has exported names them as parents. So
their ids are derived from the run's or the call's, and whichever process sees the work end exports
the one span.
"""

import copy
import hashlib
import time
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from opentelemetry import trace
from opentelemetry.baggage.propagation import W3CBaggagePropagator
from opentelemetry.context import Context
from opentelemetry.propagators.composite import CompositePropagator
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator
from opentelemetry.util.types import AttributeValue

# The stored form, whatever OTEL_PROPAGATORS says. It bounds the baggage as the W3C does.
_PROPAGATOR = CompositePropagator([TraceContextTextMapPropagator(), W3CBaggagePropagator()])


def save_context() -> dict[str, str]:
    """The current trace context and baggage, as headers."""
    headers: dict[str, str] = {}
    _PROPAGATOR.inject(headers)
    return headers


def restore_context(headers: Mapping[str, str]) -> Context:
    return _PROPAGATOR.extract(headers, Context())


class CrossProcessSpan:
    """It is exported once it has both finished and been kept. If not, a later process makes it."""

    def __init__(self, key: str, start_time: int | None = None) -> None:
        """`start_time` is in nanoseconds, for work that began before this process took it up."""
        self._ids = _DerivedIds(key)
        self._start_time = start_time
        self._end_time: int | None = None
        self._is_kept = False
        self.span: trace.Span | None = None

    def start(self, name: str, attributes: Mapping[str, AttributeValue]) -> trace.Span:
        tracer: Any = trace.get_tracer("toolwire")
        if hasattr(tracer, "id_generator"):
            tracer = copy.copy(tracer)
            tracer.id_generator = self._ids
        else:  # Only the SDK's tracer can be given ids. With another, each process has a span.
            self._is_kept = True
        # Another replica's clock may be ahead.
        start_time = self._start_time and min(self._start_time, time.time_ns())
        span: trace.Span = tracer.start_span(name, attributes=attributes, start_time=start_time)
        self.span = span
        return span

    @property
    def span_id(self) -> int:
        return self._ids.generate_span_id()

    @property
    def seconds_so_far(self) -> float:
        return max(time.time_ns() - self._start_time, 0) / 1e9 if self._start_time else 0

    def finish(self) -> None:
        self._end_time = time.time_ns()
        self._export_if_due()

    def keep(self) -> None:
        """Says that no other process will do the work again."""
        if not self._is_kept:
            self._is_kept = True
            self._export_if_due()

    def _export_if_due(self) -> None:
        if self.span and self._is_kept and self._end_time:
            self.span.end(self._end_time)


class _DerivedIds:
    """An `IdGenerator`. Durable runs depend on how it derives the ids, so that never changes."""

    def __init__(self, key: str) -> None:
        self._digest = hashlib.sha256(key.encode()).digest()

    def generate_span_id(self) -> int:
        return int.from_bytes(self._digest[:8])

    def generate_trace_id(self) -> int:
        return int.from_bytes(self._digest[16:])

    def is_trace_id_random(self) -> bool:
        return True


@dataclass(frozen=True)
class DurableRun:
    """What the spans inside a durable run need to know of it."""

    conversation_id: str
    # Whether an exception means only that this process gives the run up.
    is_interruption: Callable[[BaseException], bool]
    # By the id of the run or the call.
    spans: dict[str, CrossProcessSpan] = field(default_factory=dict)

    def is_lasting(self, span_id: int) -> bool:
        return any(span.span_id == span_id for span in list(self.spans.values()))


current_durable_run = ContextVar[DurableRun | None]("current_durable_run", default=None)
