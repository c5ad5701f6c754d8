"""The command that writes a package for an app's callers."""

import shlex
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from toolwire.cli.hosting import AppArgument
from toolwire.errors import StartupError


def sdk(
    app: AppArgument,
    language: Annotated[
        Literal["go", "typescript", "java", "python"], typer.Option(help="The callers' language.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The root of the package.")],
    name: Annotated[
        str | None, typer.Option(help="The module or package. [default: from the app's name]")
    ] = None,
    version: Annotated[
        str | None, typer.Option(help="The package's version. Go has none. [default: 0.1.0]")
    ] = None,
) -> None:
    """Write a package with the app's typed stubs and a client, to commit or publish."""
    from toolwire.app import check_app
    from toolwire.cli.loading import load_app
    from toolwire.contract.comparison import compare_with_lock, locked_tools
    from toolwire.sdk import sdk_files
    from toolwire.sdk.folder import replace_files

    loaded = load_app(app)
    checked = check_app(loaded, locked_tools(loaded.contract))
    command = f"toolwire proto {shlex.quote(app)} --out DIR"
    if checked.contract is None:
        raise StartupError(
            f"{checked.name} has no lock, so an edit could renumber its fields under a caller. "
            f'Write App("{checked.name}", ..., contract="toolwire.lock.json"), and run `{command}`.'
        )
    comparison = compare_with_lock(checked)
    if problems := comparison.problems(command):
        raise StartupError(*problems)
    changed = replace_files(out, sdk_files(comparison.contract, language, name, version))
    print(f"Wrote {out}" if changed else f"{out} is up to date")
    for hint in comparison.hints():
        print(f"Hint: {hint}", file=sys.stderr)
