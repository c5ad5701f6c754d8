"""The command that serves an app with Studio while it is being written."""

from typing import Annotated

import typer

from toolwire.cli.hosting import AppArgument

_DATABASE = "sqlite:///toolwire.db"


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
            help=f'Where runs are stored, or "" for nowhere. [default: {_DATABASE}]',
            show_default=False,
        ),
    ] = None,
) -> None:
    """Serve an app with Studio, and restart it when its source changes."""
    import os

    from toolwire.extras import has_extra, require_extra

    require_extra("web")
    from toolwire.cli.reloading import free_port, say, serve_and_reload

    if database is None and has_extra("durable"):
        database = _DATABASE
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
    }
    serve_and_reload(app, variables)
