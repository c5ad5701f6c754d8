"""The commands that load an app."""

from pathlib import Path
from typing import Annotated, Any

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


def _flag(help: str) -> Any:
    return typer.Option(help=help, show_default=False)


def serve(
    app: AppArgument,
    host: Annotated[str | None, _flag("Where to listen. [default: 127.0.0.1]")] = None,
    port: Annotated[int | None, _flag("0 picks a free one. [default: 50051]")] = None,
    http_port: Annotated[int | None, _flag("Also serve Studio, HTTP and MCP here.")] = None,
    health_port: Annotated[int | None, _flag("Also serve health here, without TLS.")] = None,
    database: Annotated[str | None, _flag("Store runs: sqlite:///FILE or postgresql://...")] = None,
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

    from toolwire.cli.loading import load_app
    from toolwire.cli.process import run_process, serve_until_signal
    from toolwire.settings import load_settings

    settings = load_settings(**flags)
    run_process(serve_until_signal(load_app(app), flags), settings.log_level, settings.log_format)
