"""What an operator pages on. Gauges are read when metrics are collected, so cost a call nothing."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from opentelemetry import metrics
from opentelemetry.metrics import CallbackOptions, Observation

from toolwire.errors import Code, Failure

_meter = metrics.get_meter("toolwire")

# The server's own refusals. Their reasons are Toolwire's, and so are few.
_REFUSALS = {
    Code.OVERLOADED,
    Code.UNAUTHENTICATED,
    Code.PERMISSION_DENIED,
    Code.UNAVAILABLE,
    Code.DEADLINE_EXCEEDED,
}
_refusals = _meter.create_counter("toolwire.refusals", "{refusal}", "Requests and calls refused.")


def count_refusal(failure: Failure) -> None:
    """Does nothing for a failure of another kind."""
    if failure.code in _REFUSALS:
        labels = {"error.type": failure.code.value, "toolwire.error.reason": failure.reason}
        _refusals.add(1, labels)


class Gauge:
    """The sum over the process's servers."""

    def __init__(self, name: str, unit: str, description: str) -> None:
        self._sources: list[Callable[[], int]] = []
        _meter.create_observable_gauge(name, [self._observe], unit, description)

    @contextmanager
    def reading(self, source: Callable[[], int]) -> Iterator[None]:
        """The source is called in the collecting thread."""
        self._sources.append(source)
        try:
            yield
        finally:
            self._sources.remove(source)

    def _observe(self, _: CallbackOptions) -> list[Observation]:
        return [Observation(sum(source() for source in list(self._sources)))]


def _losses(name: str, unit: str, description: str, label: str, *values: str) -> Counter[str]:
    """Each series is there from the start, so that a rate sees its first loss."""
    counts = Counter[str]()

    def observe(_: CallbackOptions) -> list[Observation]:
        return [Observation(counts[value], {label: value}) for value in values]

    _meter.create_observable_counter(name, [observe], unit, description)
    return counts


active_calls = Gauge("toolwire.calls.active", "{call}", "Tool calls in flight.")
live_runs = Gauge("toolwire.runs.live", "{run}", "Live runs in flight.")
durable_runs = Gauge("toolwire.runs.stored", "{run}", "Durable runs that this replica holds.")
waiting_runs = Gauge("toolwire.runs.waiting", "{run}", "Durable runs that wait for an answer.")
dropped_spans = _losses(
    "toolwire.spans.dropped", "{span}", "Spans lost.", "error.type", "queue_full", "export_failed"
)
dropped_lines = _losses(
    "toolwire.log.lines.dropped", "{line}", "Log lines lost.", "log.iostream", "stdout", "stderr"
)
