"""Sends spans and metrics where the standard OTEL_* variables say."""

import asyncio
import os
import threading
import time
from importlib import import_module
from typing import Any

from opentelemetry import metrics, trace

from toolwire.errors import StartupError
from toolwire.telemetry.logs import logger

_FLUSH_SECONDS = 5


def start_export(service_name: str, *, in_process: bool = False) -> None:
    """Installs each provider that the process lacks, if the environment asks for its export.

    With `in_process`, it installs a tracer provider even so, for a caller that reads the spans.
    """
    if isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):
        exporters = _exporters("TRACES", "trace", "Span")
        if exporters or in_process:
            _trace_to(exporters, service_name)
    # The API has no public name for its stand-in meter provider.
    is_unset = type(metrics.get_meter_provider()).__name__ == "_ProxyMeterProvider"
    if is_unset and (exporters := _exporters("METRICS", "metric", "Metric")):
        _measure_to(exporters, service_name)


async def flush() -> None:
    """Sends what is waiting. The providers stay usable, since they may be the host's."""
    providers = (trace.get_tracer_provider(), metrics.get_meter_provider())
    # Daemon threads, because the SDK ignores its timeout while it retries a dead collector.
    threads = [
        threading.Thread(target=_force_flush, args=[provider], daemon=True)
        for provider in providers
        if hasattr(provider, "force_flush")
    ]
    for thread in threads:
        thread.start()
    deadline = time.monotonic() + _FLUSH_SECONDS
    while any(thread.is_alive() for thread in threads):
        if time.monotonic() > deadline:
            return logger.warning("The collector does not answer. Some telemetry is lost.")
        await asyncio.sleep(0.002)


def _force_flush(provider: Any) -> None:
    try:
        provider.force_flush()
    except Exception as error:
        logger.warning("Telemetry could not be flushed (%s).", type(error).__name__)


def _trace_to(exporters: list[Any], service_name: str) -> None:
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    provider = TracerProvider(resource=_resource(service_name), shutdown_on_exit=False)
    for exporter in exporters:
        provider.add_span_processor(BatchSpanProcessor(exporter))
    trace.set_tracer_provider(provider)


def _measure_to(exporters: list[Any], service_name: str) -> None:
    from opentelemetry.sdk.metrics import MeterProvider
    from opentelemetry.sdk.metrics.export import PeriodicExportingMetricReader

    readers = [PeriodicExportingMetricReader(exporter) for exporter in exporters]
    provider = MeterProvider(readers, _resource(service_name), shutdown_on_exit=False)
    metrics.set_meter_provider(provider)


def _resource(service_name: str) -> Any:
    from opentelemetry.sdk.resources import SERVICE_NAME, OTELResourceDetector, Resource

    named = SERVICE_NAME in OTELResourceDetector().detect().attributes
    return Resource.create({} if named else {SERVICE_NAME: service_name})


def _exporters(signal: str, module: str, item: str) -> list[Any]:
    variable = f"OTEL_{signal}_EXPORTER"
    value = os.environ.get(variable) or ("otlp" if _otlp_setting(signal, "ENDPOINT") else "none")
    names = {name.strip().lower() for name in value.split(",")}
    if not names <= {"otlp", "console", "none"}:
        raise StartupError(f"{variable} is {value!r}. Use otlp, console or none.")
    exporters = []
    if "otlp" in names:
        otlp = import_module(
            f"opentelemetry.exporter.otlp.proto.{_protocol(signal)}.{module}_exporter"
        )
        exporters.append(getattr(otlp, f"OTLP{item}Exporter")())
    if "console" in names:
        sdk = import_module(
            f"opentelemetry.sdk.{'trace' if module == 'trace' else 'metrics'}.export"
        )
        exporters.append(getattr(sdk, f"Console{item}Exporter")())
    return exporters


def _protocol(signal: str) -> str:
    endpoint = _otlp_setting(signal, "ENDPOINT")
    looks_like_http = ":4318" in endpoint or "/v1/" in endpoint
    protocol = _otlp_setting(signal, "PROTOCOL") or ("http/protobuf" if looks_like_http else "grpc")
    if protocol not in {"grpc", "http/protobuf"}:
        raise StartupError(f"The OTLP protocol is {protocol!r}. Use grpc or http/protobuf.")
    return protocol.removesuffix("/protobuf")


def _otlp_setting(signal: str, name: str) -> str:
    specific = os.environ.get(f"OTEL_EXPORTER_OTLP_{signal}_{name}")
    return (specific or os.environ.get(f"OTEL_EXPORTER_OTLP_{name}", "")).strip()
