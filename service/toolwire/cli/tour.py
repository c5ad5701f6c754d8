"""`toolwire demo`: a real server and a real client, in one process."""

import json
import os
from collections.abc import Sequence

import typer
from opentelemetry import trace
from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from rich.text import Text
from rich.tree import Tree

from toolwire.cli import display
from toolwire.server import Server
from toolwire.telemetry.export import start_export
from toolwire_client import AsyncClient, ToolwireError
from toolwire_tools.demo import create_app

QUESTION = "What is the weather in Lisbon, and what did Engineering spend on travel in March 2026?"


async def tour(model: str | None) -> None:
    # Settings meant for a real deployment, such as keys, would lock the tour's own client out.
    for name in [name for name in os.environ if name.upper().startswith("TOOLWIRE_")]:
        del os.environ[name]
    app = create_app(model)
    spans = _keep_spans(app.name)
    try:
        async with (
            Server(app, port=0) as server,
            AsyncClient(server.address) as client,
        ):
            display.show(f"Serving the demo app on {server.address}", "bold")
            display.show(", ".join(tool.name for tool in await client.list_tools()))

            display.show('\nCall a tool: weather {"city": "Paris"}', "bold")
            display.show(json.dumps(await client.invoke("weather", {"city": "Paris"})))

            label = model or "a scripted offline model, not an LLM"
            display.show(f"\nRun the assistant ({label})", "bold")
            display.show(f"> {QUESTION}")
            trace_id = await _stream_run(client)
    except ToolwireError as error:
        display.show_error(str(error))
        raise typer.Exit(1) from None
    _show_trace(trace_id, spans.get_finished_spans())


async def _stream_run(client: AsyncClient) -> str:
    printer, trace_id = display.RunPrinter(), ""
    async with client.run("assistant", QUESTION) as run:
        async for event in run:
            trace_id = trace_id or event.run_started.trace_id
            printer.show(event)
        await run.result()
    return trace_id


def _keep_spans(service_name: str) -> InMemorySpanExporter:
    start_export(service_name, in_process=True)
    exporter, provider = InMemorySpanExporter(), trace.get_tracer_provider()
    if isinstance(provider, TracerProvider):
        provider.add_span_processor(SimpleSpanProcessor(exporter))
    return exporter


def _show_trace(trace_id: str, spans: Sequence[ReadableSpan]) -> None:
    root = Tree(Text(f"\nTrace {trace_id or 'is off'}", "bold"))
    nodes: dict[int, Tree] = {}
    for span in sorted(spans, key=lambda span: span.start_time or 0):
        if span.context and trace.format_trace_id(span.context.trace_id) == trace_id:
            milliseconds = ((span.end_time or 0) - (span.start_time or 0)) / 1e6
            line = Text.assemble(display.printable(span.name), (f"  {milliseconds:.1f} ms", "dim"))
            parent = nodes.get(span.parent.span_id if span.parent else 0, root)
            nodes[span.context.span_id] = parent.add(line)
    display.console.print(root)
