"""The commands that check an app without serving it."""

import typer

from toolwire.cli.hosting import AppArgument, JsonFlag


def check(app: AppArgument, as_json: JsonFlag = False) -> None:
    """Run the start-up checks, with no port opened and no service built."""
    import json

    from toolwire.app import define_app
    from toolwire.cli.loading import load_app
    from toolwire.errors import StartupError

    try:
        checked = define_app(load_app(app))
    except StartupError as error:
        if not as_json:
            raise
        print(json.dumps({"problems": error.problems}))
        raise typer.Exit(1) from None
    summary = (
        f"{checked.name} is sound. Tools: {len(checked.tools)}. Agents: {len(checked.agents)}."
    )
    print(json.dumps({"problems": []}) if as_json else summary)
