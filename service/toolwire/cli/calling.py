"""The commands that call a running server."""

import json
import mimetypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated, Any

import typer

from toolwire.cli.encoding import as_utf8, header_text, unicode_text
from toolwire.cli.hosting import JsonFlag
from toolwire.text import well_formed

if TYPE_CHECKING:
    from toolwire_client import Client, v1

_LOCAL = "127.0.0.1:50051"

ServerOption = Annotated[str, typer.Option(metavar="HOST:PORT", envvar="TOOLWIRE_SERVER")]
TokenOption = Annotated[
    str | None, typer.Option(envvar="TOOLWIRE_TOKEN", callback=header_text, help="A key or a JWT.")
]
TextArgument = Annotated[str, typer.Argument(callback=unicode_text)]
TlsFlag = Annotated[bool, typer.Option("--tls", help="Connect with TLS.")]
CaOption = Annotated[
    typer.FileBinaryRead | None,
    typer.Option(envvar="TOOLWIRE_CA", help="Connect with TLS, trusting this PEM file."),
]
CertOption = Annotated[
    typer.FileBinaryRead | None,
    typer.Option(
        envvar="TOOLWIRE_CERT", help="One PEM file with a client certificate and its key."
    ),
]
TimeoutOption = Annotated[float | None, typer.Option(min=0, help="The deadline, in seconds.")]


def tools(
    name: Annotated[
        str | None, typer.Argument(callback=unicode_text, help="Show this tool's schemas.")
    ] = None,
    agent: Annotated[
        str, typer.Option(callback=unicode_text, help="List only this agent's tools.")
    ] = "",
    server: ServerOption = _LOCAL,
    token: TokenOption = None,
    tls: TlsFlag = False,
    ca: CaOption = None,
    cert: CertOption = None,
    as_json: JsonFlag = False,
) -> None:
    """List a server's tools, or describe one."""
    from toolwire.cli import display

    with _connect(server, token, _security(tls, ca, cert), 30, as_json) as client:
        if name is not None:
            display.show_json(display.tool_as_dict(client.get_tool(name)), as_json)
        elif as_json:
            display.show_json(
                [display.tool_as_dict(t) for t in client.list_tools(agent=agent)], True
            )
        else:
            display.show_tools(client.list_tools(agent=agent))


def call(
    name: TextArgument,
    arguments: Annotated[
        str, typer.Argument(metavar="[JSON]", callback=unicode_text, help="Or - to read stdin.")
    ] = "",
    server: ServerOption = _LOCAL,
    token: TokenOption = None,
    tls: TlsFlag = False,
    ca: CaOption = None,
    cert: CertOption = None,
    timeout: TimeoutOption = None,
    as_json: JsonFlag = False,
    idempotency_key: Annotated[
        str,
        typer.Option(
            metavar="KEY", callback=header_text, help="The same for each try at one call."
        ),
    ] = "",
) -> None:
    """Call a tool and print its output, or a generator's items as they come."""
    from toolwire.cli import display

    if arguments == "-":
        data = sys.stdin.buffer.read()
        try:
            arguments = data.decode(json.detect_encoding(data))
        except UnicodeDecodeError as error:
            sys.exit(f"error: Standard input is not Unicode text ({error}). Save it as UTF-8.")
    with _connect(server, token, _security(tls, ca, cert), timeout, as_json) as client:
        for output in _outputs(client, name, arguments, idempotency_key):
            display.show_output(output, as_json)


def _outputs(client: "Client", name: str, arguments: str, key: str) -> Iterator[Any]:
    """Yields a tool's output, or each of a generator's items, and shows progress meanwhile."""
    from toolwire.cli import display

    has_items = False
    with client.stream_tool(name, arguments, idempotency_key=key) as events:
        for event in events:
            if event.HasField("progress"):
                display.show_progress(event.progress)
            elif event.HasField("item"):
                has_items = True
                yield json.loads(event.item.output_json)
            elif event.HasField("completed") and not has_items:
                output = json.loads(event.completed.output_json)
                if output != {"items": []} or not _is_generator(client, name):
                    yield output


def _is_generator(client: "Client", name: str) -> bool:
    from toolwire_client import ToolwireError

    with suppress(ToolwireError):  # The call has succeeded, whatever becomes of this.
        return client.get_tool(name).streams
    return False


def run(
    agent: TextArgument,
    input: TextArgument,
    server: ServerOption = _LOCAL,
    token: TokenOption = None,
    tls: TlsFlag = False,
    ca: CaOption = None,
    cert: CertOption = None,
    timeout: TimeoutOption = None,
    as_json: JsonFlag = False,
    files: Annotated[
        list[Path] | None,
        typer.Option("--file", exists=True, dir_okay=False, help="Attach a file. Repeat for more."),
    ] = None,
    context: Annotated[
        str | None, typer.Option(metavar="JSON", callback=unicode_text, help="The run's context.")
    ] = None,
    include_inner_events: Annotated[
        bool, typer.Option("--include-inner-events", help="Show what agents do as tools, too.")
    ] = False,
) -> None:
    """Run an agent and stream what it does. With --json, each line is one event."""
    from toolwire.cli import display

    printer = display.RunPrinter()
    with (
        _connect(server, token, _security(tls, ca, cert), timeout, as_json) as client,
        client.run(
            agent,
            input,
            context=context,
            files=map(_attachment, files or ()),
            include_inner_events=include_inner_events,
        ) as events,
    ):
        for event in events:
            if not as_json:
                printer.show(event)
                continue
            display.show_json(display.as_dict(event), True)
            if event.HasField("run_failed"):
                raise typer.Exit(1)
        events.result()


def _attachment(path: Path) -> "v1.File":
    from toolwire_client import v1

    media_type, compression = mimetypes.guess_type(path)
    if compression or not media_type:  # The type of a.csv.gz is that of what it holds.
        media_type = "application/octet-stream"
    name = well_formed(as_utf8(path.name))
    try:
        return v1.File(data=path.read_bytes(), media_type=media_type, name=name)
    except OSError as error:
        sys.exit(f"error: Cannot read {path}: {error.strerror}.")


def _security(tls: bool, ca: IO[bytes] | None, cert: IO[bytes] | None) -> Any:
    import grpc

    if not (ca or cert):
        return tls
    identity = cert.read() if cert else None
    return grpc.ssl_channel_credentials(ca.read() if ca else None, identity, identity)


@contextmanager
def _connect(
    server: str, token: str | None, tls: Any, timeout: float | None, as_json: bool
) -> Iterator["Client"]:
    from toolwire.cli import display
    from toolwire_client import Client, ToolwireError, Unavailable

    try:
        with Client(server, tls=tls, token=token, timeout=timeout) as client:
            yield client
    except ToolwireError as error:
        if as_json:
            display.show_json({"error": display.error_as_dict(error)}, True)
        elif isinstance(error, Unavailable) and error.reason == "UNAVAILABLE":
            display.show_error(
                f"Cannot reach {server}. Is `toolwire serve` running there?\n{error}"
            )
        elif error.reason == "IDEMPOTENCY_KEY_REQUIRED":
            display.show_error(f"{error} Give one with --idempotency-key.")
        else:
            display.show_error(str(error))
        raise typer.Exit(1) from None
