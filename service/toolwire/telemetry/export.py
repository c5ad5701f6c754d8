"""Sends spans where the standard OTEL_* variables say."""

import os
from importlib import import_module
from typing import Any

from opentelemetry import trace

from toolwire.errors import StartupError


def start_export(service_name: str, *, in_process: bool = False) -> None:
    """Installs a tracer provider, if the process has none and the environment asks for export.

    With `in_process`, it installs one even so, for a caller that reads the spans itself.
    """
    if not isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):
        return
    names = _exporter_names("TRACES")
    if not names and not in_process:
        return

    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor, ConsoleSpanExporter

    provider = TracerProvider(resource=_resource(service_name))
    if "otlp" in names:
        exporter = _otlp("TRACES", "trace_exporter").OTLPSpanExporter()
        provider.add_span_processor(BatchSpanProcessor(exporter))
    if "console" in names:
        provider.add_span_processor(BatchSpanProcessor(ConsoleSpanExporter()))
    trace.set_tracer_provider(provider)


def flush() -> None:
    """Blocks until finished spans are sent. The provider stays usable: it may be the host's."""
    if force_flush := getattr(trace.get_tracer_provider(), "force_flush", None):
        force_flush()


def _resource(service_name: str) -> Any:
    from opentelemetry.sdk.resources import SERVICE_NAME, OTELResourceDetector, Resource

    named = SERVICE_NAME in OTELResourceDetector().detect().attributes
    return Resource.create({} if named else {SERVICE_NAME: service_name})


def _exporter_names(signal: str) -> set[str]:
    variable = f"OTEL_{signal}_EXPORTER"
    value = os.environ.get(variable) or ("otlp" if _otlp_setting(signal, "ENDPOINT") else "none")
    names = {name.strip().lower() for name in value.split(",")}
    if not names <= {"otlp", "console", "none"}:
        raise StartupError(f"{variable} is {value!r}. Use otlp, console or none.")
    return names - {"none"}


def _otlp(signal: str, module: str) -> Any:
    endpoint = _otlp_setting(signal, "ENDPOINT")
    looks_like_http = ":4318" in endpoint or "/v1/" in endpoint
    protocol = _otlp_setting(signal, "PROTOCOL") or ("http/protobuf" if looks_like_http else "grpc")
    if protocol not in {"grpc", "http/protobuf"}:
        raise StartupError(f"The OTLP protocol is {protocol!r}. Use grpc or http/protobuf.")
    package = protocol.removesuffix("/protobuf")
    return import_module(f"opentelemetry.exporter.otlp.proto.{package}.{module}")


def _otlp_setting(signal: str, name: str) -> str:
    specific = os.environ.get(f"OTEL_EXPORTER_OTLP_{signal}_{name}")
    return (specific or os.environ.get(f"OTEL_EXPORTER_OTLP_{name}", "")).strip()
