"""Builds an app's contract, and holds it against the lock."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from toolwire.contract import names
from toolwire.contract.breaking import breaking_changes
from toolwire.contract.forms import contract_schema
from toolwire.contract.layout import lay_out
from toolwire.contract.lock import read_lock
from toolwire.contract.model import Contract, Method
from toolwire.definition import AppDefinition
from toolwire.errors import StartupError
from toolwire.telemetry.logs import logger
from toolwire.text import listing
from toolwire.tooling.definition import ToolDefinition

_COMMAND = "toolwire proto APP --out DIR"


@dataclass(frozen=True)
class Revision:
    """An app's contract as it is now, beside the one that is locked."""

    path: Path | None
    locked: Contract | None
    contract: Contract

    def breaking_changes(self) -> list[str]:
        return list(breaking_changes(self.locked, self.contract)) if self.locked else []

    def problems(self, command: str = _COMMAND) -> list[str]:
        """Why the lock does not describe the app. Each problem says what to run."""
        if self.path is None:
            return []
        if self.locked is None:
            return [f"The contract's lock {self.path} is missing. Run `{command}` and commit it."]
        if breaking := self.breaking_changes():
            return [
                *(f"Breaking change: {change}" for change in breaking),
                f"The contract's lock {self.path} is stale. Undo what breaks callers, or accept it "
                f"with `{command} --allow-breaking`.",
            ]
        before = self.locked.model_dump()["tools"]
        now = self.contract.model_dump()["tools"]
        if changed := [key for key in now if now[key] != before.get(key)]:
            return [
                f"The contract's lock {self.path} is stale: it lacks changes to {listing(changed)}."
                f" None breaks a caller. Run `{command}` and commit the lock."
            ]
        return []


def locked_tools(lock: Path | None) -> set[str] | None:
    """None if there is no lock, or if it cannot be read, which a later check reports."""
    with suppress(StartupError):
        if lock and (locked := read_lock(lock)):
            return set(locked.methods)
    return None


def contract_for_serving(app: AppDefinition, *, warn_only: bool = False) -> Contract:
    """Raises a StartupError if the app's lock is missing, stale or unreadable, or only logs it.

    A locked tool that the app leaves out keeps its method.
    """
    try:
        locked = read_lock(app.contract) if app.contract else None
    except StartupError as error:
        if not warn_only:
            raise
        logger.warning("%s", error)
        return _build(app, None, keep_absent=True)
    revision = Revision(app.contract, locked, _build(app, locked, keep_absent=True))
    if problems := revision.problems():
        if not warn_only:
            raise StartupError(*problems)
        logger.warning("%s", StartupError(*problems))
    return revision.contract


def revise(app: AppDefinition) -> Revision:
    """Takes the app to be the whole of it, so a locked tool that it lacks was removed."""
    locked = read_lock(app.contract) if app.contract else None
    return Revision(app.contract, locked, _build(app, locked, keep_absent=False))


def _build(app: AppDefinition, locked: Contract | None, *, keep_absent: bool) -> Contract:
    package = f"{names.snake(app.name)}.v1"
    if package == "toolwire.v1":
        raise StartupError(
            f"An app named {app.name!r} would serve toolwire.v1.ToolService, which is the generic "
            "API. Rename the app."
        )
    before = locked.tools if locked else {}
    taken = names.Namespace(method.name for method in before.values())
    tools = {
        key: method if keep_absent else method.model_copy(update={"removed": True})
        for key, method in before.items()
    }
    for key, tool in app.tools.items():
        old = before.get(key)
        wanted = names.candidates(names.pascal(tool.name, "tool"), "")
        tools[key] = _method(tool, old.name if old else taken.claim(wanted), old)
    return Contract(package=package, tools=dict(sorted(tools.items())))


def _method(tool: ToolDefinition, name: str, old: Method | None) -> Method:
    input, output = contract_schema(tool.input), contract_schema(tool.output)
    return Method(
        name=name,
        request=lay_out(input, f"{name}Request", old.request if old else None, is_input=True),
        response=lay_out(output, f"{name}Response", old.response if old else None, is_input=False),
        comment=tool.description,
    )
