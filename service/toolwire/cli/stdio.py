"""The command that serves MCP over standard input and output."""

import os
import signal
import sys
from typing import Annotated, TextIO

import typer

from toolwire.cli.hosting import AppArgument


def mcp(
    app: AppArgument,
    scope: Annotated[
        list[str] | None,
        typer.Option(help="A scope that the caller holds. Repeat it for more.", show_default=False),
    ] = None,
) -> None:
    """Serve an app's tools to an MCP client that starts this command."""
    from toolwire.app import define_app
    from toolwire.auth import ANONYMOUS, Principal
    from toolwire.cli.loading import load_app
    from toolwire.cli.process import run_process
    from toolwire.extras import require_extra
    from toolwire.runtime import Runtime
    from toolwire.settings import load_settings
    from toolwire.telemetry import export
    from toolwire.tooling.call import Caller

    require_extra("mcp")
    from toolwire.mcp.transports import serve_streams

    input, output = _take_standard_streams()
    # With a database, this short-lived process would take up the stored runs of real replicas.
    settings = load_settings().model_copy(update={"database": None})
    checked = define_app(load_app(app))
    caller = Caller(principal=Principal(ANONYMOUS.subject, scopes=scope or ()))
    # A thread waits on the input and cannot be interrupted, so Python's own handler would hang.
    signal.signal(signal.SIGINT, signal.SIG_DFL)

    async def serve() -> None:
        export.start_export(checked.name)
        try:
            async with Runtime(checked, settings) as runtime:
                await serve_streams(runtime, caller, input, output)
        finally:
            await export.flush()

    run_process(serve(), settings.log_level, settings.log_format)


def _take_standard_streams() -> tuple[TextIO, TextIO]:
    """Keeps them for the protocol, from before the app is imported until the process ends.

    What the app or its subprocesses print goes to stderr, and what they read is empty.
    """
    input = os.fdopen(os.dup(0), encoding="utf-8", errors="replace")
    output = os.fdopen(os.dup(1), "w", encoding="utf-8", newline="\n")
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return input, output
