"""Spans, and the histograms that their durations feed."""

import asyncio
import os
import time
from contextvars import ContextVar
from types import TracebackType
from typing import Self

from opentelemetry import context, metrics, trace
from opentelemetry.metrics import Histogram
from opentelemetry.trace import SpanKind, StatusCode
from opentelemetry.util.types import AttributeValue

from toolwire.errors import Failure

# Proxies: they follow whichever providers the process installs, before or after this import.
_tracer = trace.get_tracer("toolwire")
_meter = metrics.get_meter("toolwire")

Attributes = dict[str, AttributeValue]

# Every span that Toolwire opens carries these, where they are set.
current_run_id = ContextVar("current_run_id", default="")
current_tenant = ContextVar("current_tenant", default="")


def captures_content() -> bool:
    """Whether prompts, arguments, results and error texts may be recorded on spans."""
    mode = os.environ.get("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "")
    return mode.strip().upper() in {"SPAN_ONLY", "SPAN_AND_EVENT", "TRUE"}


def current_trace_id() -> str:
    span = trace.get_current_span().get_span_context()
    return trace.format_trace_id(span.trace_id) if span.is_valid else ""


def set_tenant(tenant: str) -> None:
    """Marks the current span, and those opened later in the same task or its children."""
    if tenant:
        current_tenant.set(tenant)
        trace.get_current_span().set_attribute("toolwire.tenant", tenant)


class Operation:
    """A span that is current inside a `with` block, and that says how the block failed.

    Unlike OpenTelemetry's own context manager, it keeps exception text off the span.
    """

    def __init__(
        self,
        name: str,
        attributes: Attributes,
        histogram: Histogram,
        labels: Attributes,
        kind: SpanKind = SpanKind.INTERNAL,
        parent: context.Context | None = None,
    ) -> None:
        """Its duration goes to the histogram. Each label must have few possible values."""
        self.span = _tracer.start_span(name, parent, kind, attributes)
        self._parent = parent
        self._started = time.perf_counter()
        self._histogram, self._labels = histogram, dict(labels)
        if run_id := current_run_id.get():
            self.span.set_attribute("toolwire.run.id", run_id)
        if tenant := current_tenant.get():
            self.span.set_attribute("toolwire.tenant", tenant)

    def __enter__(self) -> Self:
        self._token = None
        # With no tracer and no caller's context, there is nothing to make current.
        if self.span is not trace.INVALID_SPAN or self._parent:
            self._token = context.attach(trace.set_span_in_context(self.span, self._parent))
        return self

    def __exit__(
        self, _: type[BaseException] | None, error: BaseException | None, __: TracebackType | None
    ) -> None:
        try:
            self.finish(error)
            self._histogram.record(self.seconds, self._labels)
        finally:
            if self._token:
                context.detach(self._token)
            self.span.end()

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._started

    def label(self, name: str, value: str | int) -> None:
        """Sets an attribute on both the span and its duration."""
        self.span.set_attribute(name, value)
        self._labels[name] = value

    @property
    def records_content(self) -> bool:
        return self.span.is_recording() and captures_content()

    def finish(self, error: BaseException | None) -> None:
        """Records the outcome, while the span is still current."""
        if error is None:
            return
        self.span.set_status(StatusCode.ERROR)
        self.label("error.type", error_type(error))
        if isinstance(error, Failure):
            self.span.set_attribute("toolwire.error.reason", error.reason)
        if self.records_content and isinstance(error, Exception):
            self.span.record_exception(error)


def error_type(error: BaseException) -> str:
    if isinstance(error, Failure):
        return error.code.value
    return "Cancelled" if isinstance(error, asyncio.CancelledError) else type(error).__name__


# The instruments are named and bucketed as OpenTelemetry's conventions say.
_GEN_AI_SECONDS = [0.01 * 2**n for n in range(14)]
_RPC_SECONDS = [0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 7.5, 10]


def _histogram(name: str, unit: str, description: str, buckets: list[float]) -> metrics.Histogram:
    return _meter.create_histogram(
        name, unit, description, explicit_bucket_boundaries_advisory=buckets
    )


rpc_duration = _histogram("rpc.server.call.duration", "s", "Inbound RPCs.", _RPC_SECONDS)
http_duration = _histogram("http.server.request.duration", "s", "HTTP requests.", _RPC_SECONDS)
tool_duration = _histogram("gen_ai.execute_tool.duration", "s", "Tool calls.", _GEN_AI_SECONDS)
run_duration = _histogram("gen_ai.invoke_agent.duration", "s", "Agent runs.", _GEN_AI_SECONDS)
chat_duration = _histogram(
    "gen_ai.client.operation.duration", "s", "Model requests.", _GEN_AI_SECONDS
)
token_usage = _histogram(
    "gen_ai.client.token.usage", "{token}", "Tokens of a model request.", [4**n for n in range(14)]
)
