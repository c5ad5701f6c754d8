"""Writes a Python value down as JSON, so that another process can have the same value.

A dump will not do: it hides secrets, leaves fields out and forgets types, and reading it back runs
validators on their own results. Unlike a pickle, a snapshot can name no code to run.

Snapshots are stored. One is a JSON scalar, or a list of a kind, a class's name and the content.
"""

import copy
import dataclasses
import json
from collections import OrderedDict, deque
from collections.abc import Iterable, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from ipaddress import IPv4Address, IPv6Address
from pathlib import Path
from types import MappingProxyType
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from pydantic import BaseModel, Secret, SecretBytes, SecretStr, TypeAdapter
from pydantic_core import to_jsonable_python

from toolwire.redaction import MASK

_SCALARS = (type(None), bool, int, float, str)
_ORDINARY = (
    *(list, tuple, set, frozenset, deque, dict, OrderedDict, MappingProxyType),
    *(bytes, Decimal, UUID, datetime, date, time, timedelta),
    *(IPv4Address, IPv6Address, type(Path()), Secret, SecretStr, SecretBytes),
)
# Where a pydantic model keeps each part of its state.
_MODEL_PARTS = {
    "fields": "__dict__",
    "extra": "__pydantic_extra__",
    "private": "__pydantic_private__",
    "given": "__pydantic_fields_set__",
}
_NOTHING: Any = object()


class CannotRestore(Exception):
    """Its argument names the class of a value that cannot be made again."""


def snapshot(value: Any, *, mask_secrets: bool = False) -> Any:
    """Of an object that has no JSON form, such as a lock or a client, it has only the class."""
    around: set[int] = set()

    def write(value: Any) -> Any:
        if type(value) in _SCALARS:
            return value
        if id(value) in around:
            return ["opaque", type(value).__name__, None]
        around.add(id(value))
        kind, content = parts_of(value)
        around.remove(id(value))
        return [kind, type(value).__name__, content]

    def parts_of(value: Any) -> tuple[str, Any]:
        match value:
            case Secret() | SecretStr() | SecretBytes():
                mask = MASK.encode() if isinstance(value, SecretBytes) else MASK
                return "secret", write(mask if mask_secrets else value.get_secret_value())
            case list() | tuple() | deque():
                return "items", [write(item) for item in value]
            case set() | frozenset():
                return "items", sorted(map(write, value), key=json.dumps)
            case Mapping():
                return "members", [[write(key), write(item)] for key, item in value.items()]
            case bytes():
                return "bytes", value.hex()
            case datetime():
                return "datetime", [value.isoformat(), getattr(value.tzinfo, "key", None)]
        if (state := _state_of(value)) is not None:
            return "record", {part: write(content) for part, content in state.items()}
        if hasattr(value, "__next__"):  # Reading it would use it up.
            return "opaque", None
        try:
            return "json", to_jsonable_python(value)
        except ValueError:
            return "opaque", None

    return write(value)


def restore(
    saved: Any, like: Any = _NOTHING, classes: Iterable[type] = (), *, has_new_types: bool = False
) -> Any:
    """The value of a snapshot. Raises `CannotRestore`.

    `like` is the value made anew, and is not changed. It gives what a snapshot cannot hold, and
    with `has_new_types`, each field that is new or has another type now.
    """
    known = {each.__name__: each for each in (*classes, *_ORDINARY)}
    return _Restorer(known, has_new_types).restore(saved, like)


@dataclasses.dataclass
class _Restorer:
    classes: Mapping[str, type]
    has_new_types: bool

    def restore(self, saved: Any, like: Any) -> Any:
        name = saved[1] if isinstance(saved, list) else type(saved).__name__
        if like is not _NOTHING and type(like).__name__ != name:
            if self.has_new_types:
                return like
            like = _NOTHING
        if not isinstance(saved, list):
            return saved
        if like is not _NOTHING and (saved[0] == "opaque" or _is_same(like, saved)):
            return like
        try:
            cls = self.classes[name] if like is _NOTHING else type(like)
            return self._make(saved[0], cls, saved[2], like)
        except CannotRestore:
            raise
        except Exception:  # Its text may quote the value.
            raise CannotRestore(name) from None

    def _make(self, kind: str, cls: Any, content: Any, like: Any) -> Any:
        match kind:
            case "secret":
                inner = like if like is _NOTHING else like.get_secret_value()
                return cls(self.restore(content, inner))
            case "items":
                items = self._items(content, like)
                return getattr(cls, "_make", cls)(items)  # A named tuple has the first.
            case "members":
                members = self._members(content, {} if like is _NOTHING else like)
                if not isinstance(like, dict):
                    return cls(members)
                (made := copy.copy(like)).clear()  # A defaultdict keeps its factory.
                made.update(members)
                return made
            case "bytes":
                return cls.fromhex(content)
            case "datetime":
                moment = cls.fromisoformat(content[0])
                return moment.astimezone(ZoneInfo(content[1])) if content[1] else moment
            case "record":
                return self._record(cls, content, like)
            case "json":
                return TypeAdapter(cls).validate_json(json.dumps(content))
        raise CannotRestore(cls.__name__)

    def _items(self, saved: list[Any], like: Any) -> list[Any]:
        others = iter(like if isinstance(like, list | tuple | deque) else ())
        return [self.restore(item, next(others, _NOTHING)) for item in saved]

    def _members(self, saved: list[Any], like: Mapping[Any, Any]) -> dict[Any, Any]:
        keys = {json.dumps(snapshot(key)): key for key in like}
        members = dict(like) if self.has_new_types else {}
        for saved_key, item in saved:
            key = self.restore(saved_key, keys.get(json.dumps(saved_key), _NOTHING))
            members[key] = self.restore(item, like.get(key, _NOTHING))
        return members

    def _record(self, cls: Any, saved: dict[str, Any], like: Any) -> Any:
        others = _state_of(like) or {}
        state = {part: self.restore(saved[part], others.get(part, _NOTHING)) for part in saved}
        if others and self.has_new_types:
            state = others | state | {"fields": {k: state["fields"][k] for k in others["fields"]}}
        made = object.__new__(cls)
        if isinstance(made, BaseModel):
            state = {attribute: state[part] for part, attribute in _MODEL_PARTS.items()}
        else:
            state = state["fields"]
        for name, value in state.items():
            object.__setattr__(made, name, value)
        return made


def _state_of(value: Any) -> dict[str, Any] | None:
    if isinstance(value, BaseModel):
        return {part: getattr(value, attribute) for part, attribute in _MODEL_PARTS.items()}
    if not dataclasses.is_dataclass(type(value)):
        return None
    fields = {f.name: getattr(value, f.name, None) for f in dataclasses.fields(value)}
    return {"fields": fields | getattr(value, "__dict__", {})}


def _is_same(value: Any, saved: Any) -> bool:
    # As text, since Python takes 1, 1.0 and True to be equal.
    return json.dumps(snapshot(value)) == json.dumps(saved)
