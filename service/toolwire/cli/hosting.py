"""The commands that host an app."""

import os
import signal
import sys
from pathlib import Path
from typing import Annotated, Any, TextIO

import typer

_DEV_DATABASE = "sqlite:///toolwire.db"

AppArgument = Annotated[
    str,
    typer.Argument(
        metavar="APP", help="module:attribute or path.py:attribute. The attribute defaults to app."
    ),
]
JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")]


def demo(
    model: Annotated[
        str | None,
        typer.Option(help="provider/name of a real model, in place of the scripted one."),
    ] = None,
) -> None:
    """Serve the demo app, call a tool, stream a run and print its trace."""
    from toolwire.cli.process import run_process
    from toolwire.cli.tour import tour

    run_process(tour(model), "warning")


def _flag(help: str) -> Any:
    return typer.Option(help=help, show_default=False)


def serve(
    app: AppArgument,
    host: Annotated[str | None, _flag("Where to listen. [default: 127.0.0.1]")] = None,
    port: Annotated[int | None, _flag("0 picks a free one. [default: 50051]")] = None,
    http_port: Annotated[int | None, _flag("Also serve Studio, HTTP and MCP here.")] = None,
    health_port: Annotated[int | None, _flag("Also serve health here, without TLS.")] = None,
    workers: Annotated[int | None, _flag("Processes that share the ports. [default: 1]")] = None,
    database: Annotated[str | None, _flag("Store runs: sqlite:///FILE or postgresql://...")] = None,
    transport: Annotated[str | None, _flag("grpcio, or nghttp2 with the fast extra.")] = None,
    tls_cert: Annotated[Path | None, _flag("The server's PEM certificate chain.")] = None,
    tls_key: Annotated[Path | None, _flag("Its private key.")] = None,
    tls_client_ca: Annotated[
        Path | None, _flag("Require client certificates from this CA.")
    ] = None,
    api_keys_file: Annotated[Path | None, _flag("A TOML file of named keys.")] = None,
    jwks_url: Annotated[str | None, _flag("Accept JWTs signed by these keys.")] = None,
    jwt_issuer: Annotated[str | None, _flag("The iss that JWTs must have.")] = None,
    jwt_audience: Annotated[str | None, _flag("The aud that JWTs must have.")] = None,
    allow_anonymous: Annotated[
        bool | None,
        typer.Option("--allow-anonymous", help="Listen beyond loopback with no authentication."),
    ] = None,
    shutdown_grace: Annotated[float | None, _flag("Seconds for work to end. [default: 20]")] = None,
    log_level: Annotated[str | None, _flag("debug, info, warning or error.")] = None,
    log_format: Annotated[str | None, _flag("text or json.")] = None,
) -> None:
    """Serve an app until stopped. Each option is also a TOOLWIRE_* variable."""
    flags = {name: value for name, value in locals().items() if name != "app"}
    if sys.platform != "win32":
        # Until there is a server to reload. Subprocesses would inherit SIG_IGN.
        signal.signal(signal.SIGHUP, lambda *_: None)

    from toolwire.settings import load_settings
    from toolwire.siblings import this_worker
    from toolwire.telemetry.logs import log_to_stderr
    from toolwire.telemetry.output import unblock_output

    if this_worker:
        this_worker.die_with_supervisor()
        flags = this_worker.flags
    settings = load_settings(**flags)
    unblock_output()
    if settings.workers > 1 and not this_worker:
        from toolwire.workers import supervise

        log_to_stderr(settings.log_level, settings.log_format)
        raise typer.Exit(supervise(app, settings, flags))

    from toolwire.cli.loading import load_app
    from toolwire.cli.process import run_process, serve_until_signal
    from toolwire.fronts.grpc import disable_fork_handlers

    disable_fork_handlers(settings)  # Importing the app may be gRPC's first use.
    run_process(serve_until_signal(load_app(app), flags), settings.log_level, settings.log_format)


def dev(
    app: AppArgument,
    port: Annotated[
        int, typer.Option(envvar="TOOLWIRE_PORT", min=0, max=65535, help="For gRPC. 0 picks one.")
    ] = 50051,
    http_port: Annotated[
        int,
        typer.Option(
            envvar="TOOLWIRE_HTTP_PORT", min=0, max=65535, help="For Studio, HTTP and MCP."
        ),
    ] = 8000,
    database: Annotated[
        str | None,
        typer.Option(
            envvar="TOOLWIRE_DATABASE",
            help=f'Where runs are stored, or "" for nowhere. [default: {_DEV_DATABASE}]',
            show_default=False,
        ),
    ] = None,
) -> None:
    """Serve an app with Studio, and restart it when its source changes."""
    from toolwire.settings import has_extra, require_extra

    require_extra("web")
    from toolwire.cli.reloading import free_port, say, serve_and_reload

    if database is None and has_extra("durable"):
        database = _DEV_DATABASE
    elif database is None:
        say("Without the durable extra, runs are not stored and cannot wait for approval.")
    variables = {
        "TOOLWIRE_SHUTDOWN_GRACE": "0",
        "TOOLWIRE_ALLOW_STALE_CONTRACT": "true",
        **os.environ,
        # Picked once, so that an open Studio finds the server again after a restart.
        "TOOLWIRE_PORT": str(port or free_port()),
        "TOOLWIRE_HTTP_PORT": str(http_port or free_port()),
        "TOOLWIRE_DATABASE": database or "",
        "TOOLWIRE_WORKERS": "1",
    }
    serve_and_reload(app, variables)


def mcp(
    app: AppArgument,
    scope: Annotated[
        list[str] | None,
        typer.Option(help="A scope that the caller holds. Repeat it for more.", show_default=False),
    ] = None,
) -> None:
    """Serve an app's tools to an MCP client that starts this command."""
    from toolwire.access.identity import ANONYMOUS, Principal
    from toolwire.api.dispatch import Api
    from toolwire.app import open_app
    from toolwire.cli.loading import load_app
    from toolwire.cli.process import run_process
    from toolwire.contract.comparison import locked_tools
    from toolwire.runtime import Runtime
    from toolwire.settings import load_settings, require_extra
    from toolwire.telemetry import export
    from toolwire.telemetry.output import unblock_output

    require_extra("mcp")
    from toolwire.fronts.mcp import serve_streams, without_deduplication

    input, output = _take_standard_streams()
    unblock_output()
    # With a database, this short-lived process would take up the durable runs of real replicas.
    settings = load_settings().model_copy(update={"database": None})
    loaded = load_app(app)
    principal = Principal(ANONYMOUS.subject, scopes=scope or ())
    # A thread waits on the input and cannot be interrupted, so Python's own handler would hang.
    signal.signal(signal.SIGINT, signal.SIG_DFL)

    async def serve() -> None:
        export.start_export(loaded.name)
        try:
            async with (
                open_app(loaded, locked_tools(loaded.contract)) as checked,
                Runtime(without_deduplication(checked), settings) as runtime,
            ):
                await serve_streams(Api(runtime), principal, input, output)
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
