"""Sends spans and metrics where the standard OTEL_* variables say."""

import asyncio
import contextvars
import os
import re
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from importlib import import_module
from typing import Any

from opentelemetry import metrics, trace

from toolwire.errors import StartupError
from toolwire.siblings import this_worker
from toolwire.telemetry.logs import logger

_FLUSH_SECONDS = 5
# The longest that a durable run waits for its spans to leave.
_SEND_SECONDS = 0.25
# OTLP's port for HTTP, or a path, which gRPC has no use for.
_HTTP_ENDPOINT = re.compile(r":4318\b|^https?://[^/]+/+[^/]", re.IGNORECASE)
_SIGNAL_PATH = re.compile(r"/v1/(traces|metrics)/*(?=$|\?)")


def start_export(service_name: str, *, in_process: bool = False) -> None:
    """Installs each provider that the process lacks, if the environment asks for its export.

    With `in_process`, it installs a tracer provider even so, for a caller that reads the spans.
    """
    if isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):
        names = _exporter_names("TRACES", "otlp", "console")
        if names or in_process:
            _trace_to(names, service_name)
    # The API has no public name for its stand-in meter provider.
    is_unset = type(metrics.get_meter_provider()).__name__ == "_ProxyMeterProvider"
    if is_unset and (names := _metric_exporters()):
        _measure_to(names, service_name)


def is_scraped() -> bool:
    return "prometheus" in _metric_exporters()


async def flush() -> None:
    """Sends what is waiting. The providers stay usable, since they may be the host's."""
    providers = (trace.get_tracer_provider(), metrics.get_meter_provider())
    flushes = [_flush_in_thread(each) for each in providers if hasattr(each, "force_flush")]
    deadline = time.monotonic() + _FLUSH_SECONDS
    while not all(each.done() for each in flushes):
        if time.monotonic() > deadline:
            return logger.warning("The collector does not answer. Some telemetry is lost.")
        await asyncio.sleep(0.002)


class SpanSender:
    """Sends spans ahead of their batch's time, so that a kill does not take them along."""

    def __init__(self) -> None:
        self._sending: asyncio.Task[None] | None = None
        # The round that has yet to begin, and when the one before it began.
        self._next: asyncio.Event | None = None
        self._began = 0.0

    def send_soon(self) -> asyncio.Event | None:
        """Returns an event that is set once they have left, or None if nothing is traced."""
        if not trace.get_current_span().get_span_context().trace_flags.sampled:
            return None
        if not hasattr(trace.get_tracer_provider(), "force_flush"):
            return None
        self._next = self._next or asyncio.Event()
        if self._sending is None:
            self._began = time.monotonic()
            self._sending = asyncio.create_task(self._send(), context=contextvars.Context())
        return self._next

    async def send(self) -> None:
        """Waits briefly for them to leave, and not at all if the collector is already late."""
        if sent := self.send_soon():
            with suppress(TimeoutError):
                async with asyncio.timeout(self._began + _SEND_SECONDS - time.monotonic()):
                    await sent.wait()

    def close(self) -> None:
        if self._sending:
            self._sending.cancel()

    async def _send(self) -> None:
        while sent := self._next:
            self._next, self._began = None, time.monotonic()
            await asyncio.wrap_future(_flush_in_thread(trace.get_tracer_provider()))
            sent.set()
        self._sending = None


def _flush_in_thread(provider: Any) -> Future[None]:
    """A daemon thread, because the SDK ignores its timeout while it retries a dead collector."""
    done = Future[None]()
    done.set_running_or_notify_cancel()

    def flush() -> None:
        try:
            provider.force_flush()
        except Exception as error:
            logger.warning("Telemetry could not be flushed (%s).", type(error).__name__)
        done.set_result(None)

    threading.Thread(target=flush, daemon=True).start()
    return done


def _trace_to(names: set[str], service_name: str) -> None:
    from opentelemetry.sdk.trace import TracerProvider

    from toolwire.telemetry.batches import Batches

    provider = TracerProvider(resource=_resource(service_name), shutdown_on_exit=False)
    for exporter in _exporters(names, "TRACES", "trace", "Span"):
        provider.add_span_processor(Batches(exporter))
    trace.set_tracer_provider(provider)


def _measure_to(names: set[str], service_name: str) -> None:
    from opentelemetry.sdk.metrics import MeterProvider
    from opentelemetry.sdk.metrics.export import MetricReader, PeriodicExportingMetricReader

    exporters = _exporters(names, "METRICS", "metric", "Metric")
    readers: list[MetricReader] = []
    if "prometheus" in names:
        from toolwire.telemetry.scraping import serve_metrics

        readers.append(serve_metrics())
    readers += map(PeriodicExportingMetricReader, exporters)
    provider = MeterProvider(readers, _resource(service_name), shutdown_on_exit=False)
    metrics.set_meter_provider(provider)


def _resource(service_name: str) -> Any:
    from opentelemetry.sdk.resources import OTELResourceDetector, Resource

    given = OTELResourceDetector().detect().attributes
    resource = Resource.create({} if "service.name" in given else {"service.name": service_name})
    if this_worker and (instance := given.get("service.instance.id")):
        # A backend takes the metrics of two processes with one id for those of one.
        return resource.merge(Resource({"service.instance.id": f"{instance}-{this_worker.number}"}))
    return resource


def _metric_exporters() -> set[str]:
    return _exporter_names("METRICS", "otlp", "prometheus", "console")


def _exporter_names(signal: str, *known: str) -> set[str]:
    variable = f"OTEL_{signal}_EXPORTER"
    value = os.environ.get(variable) or ("otlp" if _has_endpoint(signal) else "none")
    names = {name.strip().lower() for name in value.split(",")} - {"none"}
    if not names <= set(known):
        raise StartupError(f"{variable} is {value!r}. Use {', '.join(known)} or none.")
    return names


def _exporters(names: set[str], signal: str, module: str, item: str) -> list[Any]:
    exporters = []
    if "otlp" in names:
        protocol = _protocol(signal)
        otlp = import_module(f"opentelemetry.exporter.otlp.proto.{protocol}.{module}_exporter")
        endpoint = _http_endpoint(signal) if protocol == "http" else None
        exporters.append(getattr(otlp, f"OTLP{item}Exporter")(endpoint=endpoint))
    if "console" in names:
        sdk = import_module(
            f"opentelemetry.sdk.{'trace' if module == 'trace' else 'metrics'}.export"
        )
        exporters.append(getattr(sdk, f"Console{item}Exporter")())
    return exporters


def _has_endpoint(signal: str) -> bool:
    """A shared endpoint that ends in one signal's path is taken to be for that signal alone."""
    named = _SIGNAL_PATH.search(_shared_endpoint())
    if named and named[1] != signal.lower():
        return bool(_own_endpoint(signal))
    return bool(_otlp_setting(signal, "ENDPOINT"))


def _http_endpoint(signal: str) -> str | None:
    """None leaves it to the SDK, which would add the signal's path to one that has it already."""
    endpoint, count = _SIGNAL_PATH.subn(f"/v1/{signal.lower()}", _shared_endpoint())
    return endpoint if count and not _own_endpoint(signal) else None


def _protocol(signal: str) -> str:
    looks_like_http = _HTTP_ENDPOINT.search(_otlp_setting(signal, "ENDPOINT"))
    protocol = _otlp_setting(signal, "PROTOCOL") or ("http/protobuf" if looks_like_http else "grpc")
    if protocol not in {"grpc", "http/protobuf"}:
        raise StartupError(f"The OTLP protocol is {protocol!r}. Use grpc or http/protobuf.")
    return protocol.removesuffix("/protobuf")


def _shared_endpoint() -> str:
    return os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT", "").strip()


def _own_endpoint(signal: str) -> str:
    return os.environ.get(f"OTEL_EXPORTER_OTLP_{signal}_ENDPOINT", "").strip()


def _otlp_setting(signal: str, name: str) -> str:
    specific = os.environ.get(f"OTEL_EXPORTER_OTLP_{signal}_{name}")
    return (specific or os.environ.get(f"OTEL_EXPORTER_OTLP_{name}", "")).strip()
