"""The commands that check an app, and write its contract, without serving it."""

import shlex
import sys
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
    from toolwire.contract.comparison import compare_with_lock, locked_tools

    try:
        loaded = load_app(app)
        checked = check_app(loaded, locked_tools(loaded.contract))
        comparison = compare_with_lock(checked)
        if problems := comparison.problems(f"toolwire proto {shlex.quote(app)} --out DIR"):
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
    for hint in comparison.hints():
        print(f"Hint: {hint}", file=sys.stderr)


def proto(
    app: AppArgument,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The root of your .proto files.")],
    allow_breaking: Annotated[
        bool, typer.Option("--allow-breaking", help="Record changes that break callers.")
    ] = False,
    check: Annotated[
        bool, typer.Option("--check", help="Write nothing, and exit 1 if a file is stale.")
    ] = False,
) -> None:
    """Write the app's .proto files, and create or update its lock."""
    from toolwire.app import check_app
    from toolwire.cli.loading import load_app
    from toolwire.contract.comparison import compare_with_lock
    from toolwire.contract.lock import is_current, write_whole

    checked = check_app(load_app(app))
    if checked.contract is None:
        raise StartupError(
            f"{checked.name} has no lock, so an edit could renumber its fields under a caller. "
            f'Write App("{checked.name}", ..., contract="toolwire.lock.json").'
        )
    comparison = compare_with_lock(checked)
    breaking = [f"Breaking change: {change}" for change in comparison.breaking_changes()]
    if breaking and not allow_breaking:
        advice = "Nothing was written. Undo what breaks callers, or add --allow-breaking."
        raise StartupError(*breaking, advice)
    for change in breaking:
        print(change)
    files = comparison.files(out)
    if check and (stale := [path for path, text in files.items() if not is_current(path, text)]):
        command = f"toolwire proto {shlex.quote(app)} --out {shlex.quote(str(out))}"
        raise StartupError(*(f"{path} is stale." for path in stale), f"Run `{command}` and commit.")
    for path, text in files.items():
        if check or not write_whole(path, text):
            print(f"{path} is up to date")
        else:
            print(f"Removed {path}" if text is None else f"Wrote {path}")
