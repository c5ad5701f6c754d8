"""Reads and writes the lock file."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from toolwire.contract.model import (
    PROTOBUF_TYPES,
    AgentTool,
    Contract,
    EnumValue,
    Field,
    Message,
    Root,
    Types,
)
from toolwire.errors import StartupError
from toolwire.schema import json_text
from toolwire.text import well_formed

VERSION = 2

_REPAIR = (
    "Restore it from version control (after a merge, the side that is deployed), then run "
    "`toolwire proto APP --out DIR`. Do not delete it: callers depend on its numbers."
)


def read_lock(path: Path) -> Contract | None:
    """Returns None if there is no file, and raises a StartupError if it cannot be trusted."""

    def damaged(fault: str) -> StartupError:
        return StartupError(f"The contract's lock {path} {fault}. {_REPAIR}")

    try:
        text = path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        return None
    except OSError as error:
        raise StartupError(f"Cannot read the contract's lock {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise damaged("is not UTF-8 text") from None
    if re.search(r"^(<{7}|>{7})", text, re.MULTILINE):
        raise damaged("has an unresolved merge conflict")
    try:
        json_text.parse(text)  # Refuses a repeated key, which a merge can leave.
    except json_text.BadJson as error:
        raise damaged(f"is not valid JSON: {error}") from None
    data = json.loads(text)
    version = data.pop("version", None) if isinstance(data, dict) else None
    if type(version) is not int or version < 1:
        raise damaged("has no version")
    if version > VERSION:
        raise StartupError(
            f"The contract's lock {path} has version {version}, and this Toolwire reads up to "
            f"version {VERSION}. Upgrade Toolwire."
        )
    # Version 2 only adds keys, so version 1 reads as a lock with no agents and no guards.
    try:
        contract = Contract.model_validate(data)
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(str(step) for step in fault["loc"] if step != "Root")
        raise damaged(f"is damaged at {where}: {fault['msg']}") from None
    if contradiction := next(_contradictions(contract), None):
        raise damaged(f"is damaged: {contradiction}")
    return contract


def lock_text(contract: Contract) -> str:
    return _indented({"version": VERSION} | contract.model_dump(exclude_defaults=True), "") + "\n"


def is_current(path: Path, text: str | None) -> bool:
    """Whether the file has this text, whatever line ends a checkout has given it."""
    try:
        return text is not None and path.read_text(encoding="utf-8-sig") == well_formed(text)
    except (OSError, UnicodeDecodeError):
        return False


def write_whole(path: Path, text: str | None) -> bool:
    """Replaces the file in one step, or for None removes it. Returns whether it changed."""
    if is_current(path, text):
        return False
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        if text is None:
            path.unlink()
            return True
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                file.write(well_formed(text).encode())
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise StartupError(f"Cannot write {path}: {error.strerror}.") from None
    return True


def _indented(value: Any, margin: str) -> str:
    """JSON with one line for each field and each enum value, so that a diff reads well."""
    inner = margin + "  "
    if isinstance(value, dict) and value and not isinstance(value.get("number"), int):
        lines = [f"{inner}{json.dumps(k)}: {_indented(v, inner)}" for k, v in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{margin}}}"
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return "[\n" + ",\n".join(inner + _indented(v, inner) for v in value) + f"\n{margin}]"
    return json.dumps(value)


def _contradictions(contract: Contract) -> Iterator[str]:
    """What two branches can leave behind when their edits merge without a conflict."""
    for name in _repeats(method.name for method in contract.tools.values()):
        yield f"two tools have the method {name}"
    for name in _repeats(agent.name for agent in contract.agents.values()):
        yield f"two agents have the method Run{name}"
    for key, agent in contract.agents.items():
        yield from _clashes(key, agent.tools, agent.reserved, [tool.key for tool in agent.tools])
        missing = [tool.key for tool in agent.tools if tool.key not in contract.tools]
        yield from (f"{key} has the unknown tool {name}" for name in missing)
    shared = contract.shared
    if shared is not None:
        yield from _table_contradictions("", shared, shared.messages)
    for name, body in (pair for _, entry in contract.entries() for pair in entry.bodies().items()):
        if isinstance(body, Root) and shared is None:
            nested = {f"{name}.{n}": message for n, message in body.messages.items()}
            yield from _table_contradictions(f"{name}.", body, {name: body} | nested)
        elif isinstance(body, Root) or not (shared and shared.message(body)):
            yield f"{name} is not among the shared types"


def _table_contradictions(
    prefix: str, types: Types, messages: Mapping[str, Message]
) -> Iterator[str]:
    for name, message in messages.items():
        identities = [field.identity for field in message.fields]
        yield from _clashes(name, message.fields, message.reserved, identities)
        if message.kind == "wrapper" and identities != [("whole", "")]:
            yield f"{name} is a wrapper without its one field"
        for field in message.fields:
            if not any(field.type in t for t in (PROTOBUF_TYPES, types.messages, types.enums)):
                yield f"{name}.{field.name} has the unknown type {field.type}"
    for name, enum in types.enums.items():
        values = [value.value for value in enum.values]
        yield from _clashes(prefix + name, enum.values, enum.reserved, values)
    for name in _repeats([*types.messages, *types.enums]):
        yield f"there are two types named {prefix}{name}"
    for name in (*types.messages, *types.enums):
        if "." in name and name.partition(".")[0] not in types.messages:
            yield f"{name} is nested in an unknown type"


def _clashes(
    owner: str,
    parts: Sequence[Field | EnumValue | AgentTool],
    reserved: list[int],
    identities: list[Any],
) -> Iterator[str]:
    for number in _repeats([*(part.number for part in parts), *reserved]):
        yield f"{owner} uses the number {number} twice"
    for name in _repeats(part.name for part in parts):
        yield f"{owner} uses the name {name} twice"
    for identity in _repeats(identities):
        yield f"{owner} has {parts[identities.index(identity)].name} twice"


def _repeats(items: Iterable[Any]) -> list[Any]:
    return [item for item, count in Counter(items).items() if count > 1]
