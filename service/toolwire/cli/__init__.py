"""The command line. Each command imports what it needs when it runs, to keep `--help` quick."""

import gc
import os
import sys
import traceback
from typing import Annotated

import typer

from toolwire.cli import calling, checking, hosting, sdk
from toolwire.cli.encoding import escape_what_cannot_be_printed
from toolwire.errors import StartupError
from toolwire.redaction import without_secrets
from toolwire.version import __version__

commands = typer.Typer(
    help="Host typed Python tools and agents over gRPC, and call them.",
    no_args_is_help=True,
    add_completion=False,
    # Typer's own tracebacks can show local variables, and so secrets.
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    hosting.demo,
    hosting.serve,
    hosting.dev,
    hosting.mcp,
    checking.check,
    checking.proto,
    sdk.sdk,
    calling.tools,
    calling.call,
    calling.run,
):
    commands.command()(command)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"toolwire {__version__}")
        raise typer.Exit


@commands.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Declares the options that come before a command."""


def collect_garbage_seldom() -> None:
    # Imports and large requests make many objects, but few cycles.
    gc.set_threshold(20_000)


def main() -> None:
    collect_garbage_seldom()
    escape_what_cannot_be_printed()
    # gRPC's C core writes notices to stderr that only repeat the errors it raises.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    try:
        commands(prog_name="toolwire")
    except StartupError as error:
        sys.exit(f"error: {error}")
    except Exception as error:  # An app that reads its settings on import may fail with one quoted.
        sys.exit("".join(traceback.format_exception(without_secrets(error))).rstrip())
