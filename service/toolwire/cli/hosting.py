"""The commands that load an app."""

from typing import Annotated

import typer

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


def serve(
    app: AppArgument,
    host: Annotated[str | None, typer.Option(help="Where to listen. [default: 127.0.0.1]")] = None,
    port: Annotated[int | None, typer.Option(help="0 picks a free one. [default: 50051]")] = None,
    log_level: Annotated[str | None, typer.Option(help="debug, info, warning or error.")] = None,
) -> None:
    """Serve an app until stopped. Each option is also a TOOLWIRE_* variable."""
    from toolwire.cli.loading import load_app
    from toolwire.cli.process import run_process, serve_until_signal
    from toolwire.settings import load_settings

    flags = {"host": host, "port": port, "log_level": log_level}
    settings = load_settings(**flags)
    run_process(serve_until_signal(load_app(app), flags), settings.log_level)
