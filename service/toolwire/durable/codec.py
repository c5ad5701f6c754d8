"""The JSON form of stored values: a record is its fields, and its class's name under "$".

These names are the stored format. A field may be added, with a default. Nothing may be renamed.
"""

import dataclasses
import json
from collections.abc import Mapping
from datetime import datetime
from typing import Any, get_args

from toolwire.access.identity import Principal
from toolwire.agents.budget import Limits, Spending
from toolwire.agents.events import Event
from toolwire.agents.model_call import ModelTurn
from toolwire.durable.records import Answer, Assignment, ClientTool, RunRequest
from toolwire.errors import Code, Failure, Violation
from toolwire.models import Message, ToolCall, Usage

_RECORDS: dict[str, Any] = {
    kind.__name__: kind
    for kind in (
        *get_args(Event),
        *get_args(Message),
        *(Answer, Assignment, ClientTool, Limits, ModelTurn, Principal),
        *(RunRequest, Spending, ToolCall, Usage, Violation),
    )
}
_CODES = {code.value: code for code in Code}
_FAILURE_FIELDS = ("code", "message", "reason", "status", "violations", "retry_after")


def dumps(value: Any) -> str:
    """The text is ASCII, so a database takes NUL and half a surrogate pair like anything else."""
    return json.dumps(_encode(value), separators=(",", ":"))


def loads(text: str) -> Any:
    return _decode(json.loads(text))


def _encode(value: Any) -> Any:
    if isinstance(value, Failure):
        return {"$": "Failure"} | {name: _encode(getattr(value, name)) for name in _FAILURE_FIELDS}
    if dataclasses.is_dataclass(value):
        return {"$": type(value).__name__} | {k: _encode(v) for k, v in vars(value).items()}
    if isinstance(value, datetime):
        return {"$": "Time", "value": value.isoformat()}
    if isinstance(value, Mapping):
        # Never looked into, so that no key in a user's data can pose as a record.
        return {"$": "Object", "value": dict(value)}
    if isinstance(value, tuple | list):
        return [_encode(item) for item in value]
    return sorted(value) if isinstance(value, frozenset) else value


def _decode(value: Any) -> Any:
    match value:
        case list():
            return tuple(map(_decode, value))
        case {"$": "Object"}:
            return value["value"]
        case {"$": "Time"}:
            return datetime.fromisoformat(value["value"])
        case {"$": "Failure"}:
            fields = {name: _decode(value[name]) for name in _FAILURE_FIELDS}
            return Failure(_CODES.get(fields.pop("code"), Code.INTERNAL), **fields)
        case {"$": name}:
            # During a rolling deployment, a newer replica may write fields unknown here.
            known = (f.name for f in dataclasses.fields(_RECORDS[name]) if f.name in value)
            return _RECORDS[name](**{field: _decode(value[field]) for field in known})
    return value
