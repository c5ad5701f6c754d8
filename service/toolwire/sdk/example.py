"""The call and the run that a README shows, with a value for each field that they require."""

import json
import math
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from toolwire.contract import model, names
from toolwire.contract.model import PROTOBUF_TYPES, Body, Contract, Field, Method, Root
from toolwire.contract.proto.tools_file import type_of

_DEEPEST = 5
_MOST_ITEMS = 3
_STRINGS = {
    "date": "2030-01-15",
    "date-time": "2030-01-15T09:30:00",
    "time": "09:30:00",
    "duration": "PT1M",
    "email": "ada@example.com",
    "uri": "https://example.com",
    "url": "https://example.com",
    "uuid": "3f2b8c1e-5d4a-4b6f-9a7c-2e1d0c9b8a76",
    "uuid4": "3f2b8c1e-5d4a-4b6f-9a7c-2e1d0c9b8a76",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
    "media_type": "text/plain",
    "name": "Ada",
    "city": "Paris",
}
_JSON = {"string": "example", "integer": 1, "number": 1, "boolean": True, "array": [], "object": {}}
_SECONDS = {"timestamp": 1894699800, "duration": 60}
_BOUNDS = {"minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf"}


@dataclass(frozen=True)
class Choice:
    """One of an enum's values. `type` is the enum's name in the app's package."""

    type: str
    name: str
    all_names: list[str]


@dataclass(frozen=True)
class Time:
    type: str  # "Timestamp" or "Duration"
    seconds: int


@dataclass(frozen=True)
class Message:
    """`type` is its name in the app's package, such as "Order.Pay"."""

    type: str
    members: list["Member"] = field(default_factory=list)
    oneof: str = ""


Value = str | bytes | bool | int | float | Choice | Time | Message


@dataclass(frozen=True)
class Member:
    """A field that is set. It has one value unless it is repeated."""

    name: str
    values: list[Value]
    label: model.Label = ""


@dataclass(frozen=True)
class Call:
    method: str
    request: Message
    streams: bool


def example_call(contract: Contract) -> Call | None:
    """Of the tools, the one that is safest to try and likeliest to answer."""

    def drawbacks(method: Method) -> tuple[bool, ...]:
        fields = [f for f in contract.used(method.request, "input").all_fields() if f.required]
        return (
            method.approval != "never",
            method.deduplicate,
            method.idempotency_level != "NO_SIDE_EFFECTS",
            bool(method.scopes),
            method.deprecated,
            any(map(_is_hard_to_guess, fields)),
            method.streams,
            not fields,
        )

    if (method := min(contract.methods.values(), key=drawbacks, default=None)) is None:
        return None
    request = _body(contract, f"{method.name}Request", method.request)
    return Call(method.name, request, method.streams)


def example_run(contract: Contract) -> Call | None:
    agents = contract.runnable.values()
    if (agent := min(agents, key=lambda agent: bool(agent.scopes), default=None)) is None:
        return None
    members = [Member("input", ["What can you do?"])]
    if agent.context:
        members.append(Member("context", [_body(contract, f"{agent.name}Context", agent.context)]))
    return Call(f"Run{agent.name}", Message(f"Run{agent.name}Request", members), streams=True)


def _is_hard_to_guess(field: Field) -> bool:
    is_number = field.type in ("int64", "double") or field.format == "decimal"
    understood = _BOUNDS if is_number else {"minLength", "maxLength"}
    return field.type == "json" or bool(field.limits.keys() - understood or field.collection_limits)


def _body(contract: Contract, name: str, body: Body) -> Message:
    root = contract.used(body, "input")
    name = type_of(contract, name, body).removeprefix(f".{contract.package}.")
    return _Filler(root, f"{name}." if isinstance(body, Root) else "").message(name, root, ())


@dataclass(frozen=True)
class _Filler:
    """`scope` goes before the name of each of the types. `path` holds the messages being filled."""

    types: model.Types
    scope: str

    def message(self, name: str, message: model.Message, path: tuple[str, ...]) -> Message:
        path = (*path, name)
        fields = [f for f in message.fields if self.scope + f.type not in path]
        if len(path) > _DEEPEST:
            return Message(name)
        if message.kind == "union":
            return Message(
                name, [self.member(f, path) for f in fields[:1]], names.snake(message.tag)
            )
        wanted = [f for f in fields if (f.required or f.role == "whole") and f.label != "map"]
        members = [self.member(f, path) for f in wanted]
        return Message(name, [member for member in members if member.values])

    def member(self, field: Field, path: tuple[str, ...]) -> Member:
        limits = field.collection_limits
        count = min(max(1, limits.get("minItems", 1)), limits.get("maxItems", 99), _MOST_ITEMS)
        return Member(field.name, [self.value(field, path)] * count, field.label)

    def value(self, field: Field, path: tuple[str, ...]) -> Value:
        if enum := self.types.enums.get(field.type):
            values = [value.name for value in enum.values]
            return Choice(self.scope + field.type, values[0], values)
        if message := self.types.message(field.type):
            name = "File" if field.type == "file" else self.scope + field.type
            return self.message(name, message, path)
        match field.type:
            case "timestamp" | "duration":
                return Time(PROTOBUF_TYPES[field.type].rpartition(".")[2], _SECONDS[field.type])
            case "bool":
                return True
            case "int64":
                return max(-(2**63), min(int(_number(field.limits, whole=True)), 2**63 - 1))
            case "double":
                return float(_number(field.limits))
            case "bytes":
                return _text(field).encode()
            case "json":
                schema = field.json_schema.get("anyOf", [field.json_schema])[0]
                return json.dumps(_JSON.get(str(schema.get("type", "string"))))
        return str(_number(field.limits)) if field.format == "decimal" else _text(field)


def _text(field: Field) -> str:
    hints = (field.format, field.name, field.name.rpartition("_")[2])
    text = next((_STRINGS[hint] for hint in hints if hint in _STRINGS), "example")
    return text.ljust(min(field.limits.get("minLength", 0), 256), "x")[
        : field.limits.get("maxLength")
    ]


def _number(limits: dict[str, Any], *, whole: bool = False) -> Decimal:
    """1, or else the nearest step that is within the bounds, or else their middle."""
    given = {key: Decimal(str(value)) for key, value in limits.items() if key in _BOUNDS}
    step = given.get("multipleOf", Decimal(1))
    if whole:
        step = Decimal(step.as_integer_ratio()[0])
    low = given.get("minimum", given.get("exclusiveMinimum"))
    high = given.get("maximum", given.get("exclusiveMaximum"))
    number = step
    if low is not None and number <= low:
        number = math.ceil(low / step) * step
        number += step * (number == given.get("exclusiveMinimum"))
    if high is not None and number >= high:
        number = math.floor(high / step) * step
        number -= step * (number == given.get("exclusiveMaximum"))
        if low is not None and number <= low and number != given.get("minimum"):
            return (low + high) / 2
    return number
