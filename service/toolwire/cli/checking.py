"""The commands that check an app, and write its contract, without serving it."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from toolwire.cli.hosting import AppArgument, JsonFlag
from toolwire.errors import StartupError


def check(app: AppArgument, as_json: JsonFlag = False) -> None:
    """Run the start-up checks and the contract check, with no port opened and no service built."""
    import json

    from toolwire.app import check_app
    from toolwire.cli.loading import load_app
    from toolwire.contract.build import locked_tools, revise

    try:
        loaded = load_app(app)
        checked = check_app(loaded, locked_tools(loaded.contract))
        if problems := revise(checked).problems(f"toolwire proto {shlex.quote(app)} --out DIR"):
            raise StartupError(*problems)
    except StartupError as error:
        if not as_json:
            raise
        print(json.dumps({"problems": error.problems}))
        raise typer.Exit(1) from None
    summary = (
        f"{checked.name} is sound. Tools: {len(checked.tools)}. Agents: {len(checked.agents)}."
    )
    print(json.dumps({"problems": []}) if as_json else summary)


def proto(
    app: AppArgument,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The root of your .proto files.")],
    allow_breaking: Annotated[
        bool, typer.Option("--allow-breaking", help="Record changes that break callers.")
    ] = False,
) -> None:
    """Write the app's .proto file, and create or update its lock."""
    from toolwire.app import check_app
    from toolwire.cli.loading import load_app
    from toolwire.contract.build import revise
    from toolwire.contract.lock import lock_text, write_whole
    from toolwire.contract.proto_text import proto_text

    checked = check_app(load_app(app))
    if checked.contract is None:
        raise StartupError(
            f"{checked.name} has no lock, so an edit could renumber its fields under a caller. "
            f'Write App("{checked.name}", ..., contract="toolwire.lock.json").'
        )
    revision = revise(checked)
    breaking = [f"Breaking change: {change}" for change in revision.breaking_changes()]
    if breaking and not allow_breaking:
        advice = "Nothing was written. Undo what breaks callers, or add --allow-breaking."
        raise StartupError(*breaking, advice)
    for change in breaking:
        print(change)
    # The lock goes first: a .proto must never hold a number that the lock does not.
    for path, text in (
        (checked.contract, lock_text(revision.contract)),
        (out / revision.contract.file_name, proto_text(revision.contract)),
    ):
        print(f"Wrote {path}" if write_whole(path, text) else f"{path} is up to date")
