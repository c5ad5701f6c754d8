"""Random models and values, and a second reading of docs/contract.md to judge them by.

Each kind of type knows its annotation, how to draw a value as JSON, and that value's protobuf JSON.
"""

import base64
import enum
import json
import operator
import random
import time
from collections import OrderedDict
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from functools import reduce
from typing import Annotated, Any, Literal, TypeVar
from uuid import UUID

from google.protobuf.duration_pb2 import Duration
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    SerializeAsAny,
    TypeAdapter,
    create_model,
)
from pydantic_core import MISSING

TEXTS = ["", " ", "a", "null", "12", '{"a": 1}', 'q"\\\n\x00', "São Paulo", "日本語", "🙂"]
# Each field's name in JSON, and in protobuf.
NAMES = {
    "city": "city",
    "dayCount": "day_count",
    "HTTPStatus": "http_status",
    "class": "class",
    "message": "message",
    "optional": "optional",
    "google": "google",
    "x-id": "x_id",
    "2fa": "field_2fa",
    "größe": "groe",
    "a1_b2": "a1_b2",
}
SPAN = TypeAdapter(timedelta)
REQUIRED = object()


class Dice(random.Random):
    """With `awkward` it draws the types in AWKWARD too, patch models and models with extras.

    With `for_output` it also draws values that no typed request can hold.
    """

    def __init__(self, seed, *, awkward=False, for_output=False):
        super().__init__(seed)
        self.awkward, self.for_output = awkward, for_output


class Unfit(Exception):
    """The value has no protobuf form, so a typed call must fail."""


@dataclass
class Scalar:
    annotation: Any
    draw: Any
    to_wire: Any = lambda value: value
    is_json: bool = False
    is_collection = False

    def wire(self, value, is_input):
        return self.to_wire(value)


def _duration(text):
    duration = Duration()
    duration.FromTimedelta(SPAN.validate_python(text))
    return duration.ToJsonString()


def _moment(rng):
    offset = timedelta(microseconds=rng.randrange(-(10**16), 10**17))
    return datetime(1970, 1, 1, tzinfo=UTC) + offset


def _compact(value):
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _json(annotation, *values):
    return Scalar(annotation, lambda rng: rng.choice(values), _compact, is_json=True)


def _choice(annotation, *values):
    return Scalar(annotation, lambda rng: rng.choice(values), lambda v: values.index(v) + 1)


Colour = enum.Enum("Colour", {"RED": "red", "DARK": "dark blue", "ODD": "+"})
Level = enum.IntEnum("Level", {"OFF": 0, "LOW": -5, "HIGH": 70})

SCALARS = [
    Scalar(str, lambda rng: rng.choice(TEXTS)),
    Scalar(int, lambda rng: rng.choice([0, -1, 2**53 + 1, 2**63 - 1, -(2**63)]), str),
    Scalar(float, lambda rng: rng.choice([0.0, 0.1, -1e300, 5e-324, rng.random()])),
    Scalar(bool, lambda rng: rng.random() < 0.5),
    Scalar(
        bytes,
        lambda rng: base64.urlsafe_b64encode(rng.randbytes(rng.randrange(6))).decode(),
    ),
    Scalar(datetime, lambda rng: _moment(rng).isoformat()),
    Scalar(date, lambda rng: _moment(rng).date().isoformat()),
    Scalar(
        timedelta,
        lambda rng: SPAN.dump_python(_moment(rng) - _moment(rng), mode="json"),
        _duration,
    ),
    Scalar(UUID, lambda rng: str(UUID(int=rng.getrandbits(128)))),
    Scalar(Decimal, lambda rng: rng.choice(["0", "12.50", "-0.1234567890123456789012345678901"])),
    _choice(Colour, "red", "dark blue", "+"),
    _choice(Level, 0, -5, 70),
    _choice(Literal["a", "A", "unspecified", ""], "a", "A", "unspecified", ""),
    _json(int | str, 2**70, "7", ""),
    _json(tuple[int, str], [0, ""], [1, "é"]),
    _json(dict[str, Any], {}, {"a": [None, {"b": 2**64}]}),
]


def _one_of(*values, in_outputs=()):
    return lambda rng: rng.choice([*values, *(in_outputs if rng.for_output else ())])


def _int64(value):
    if not -(2**63) <= value < 2**63:
        raise Unfit
    return str(value)


def _zoned(rng):
    zone = timezone(timedelta(minutes=rng.choice([-720, -210, 0, 345, 840])))
    moment = _moment(rng).astimezone(zone)
    is_naive = rng.for_output and rng.random() < 0.5
    return (moment.replace(tzinfo=None) if is_naive else moment).isoformat()


def _instant(text):
    if (moment := datetime.fromisoformat(text)).tzinfo:
        return moment.astimezone(UTC).isoformat()
    if time.tzname[0] != "UTC":
        raise Unfit
    return f"{text}Z"


class Animal(BaseModel):
    legs: int


class Bird(Animal):
    wings: int = 2


def _animal(annotation):
    """One with two legs is of a subclass. No tool's input is, so a typed request can hold it."""

    def wire(value):
        if "wings" in value:
            raise Unfit
        return value

    hatch = AfterValidator(lambda animal: Bird(legs=2) if animal.legs == 2 else animal)
    draw = _one_of({"legs": 0}, {"legs": 4}, in_outputs=[{"legs": 2}])
    return Scalar(Annotated[annotation, hatch], draw, wire)


def _collection(annotation, *values):
    kind = Scalar(annotation, _one_of(*values))
    kind.is_collection = True
    return kind


AWKWARD = [
    Scalar(int, _one_of(2**63 - 1, -(2**63), in_outputs=[2**63, -(2**63) - 1]), _int64),
    Scalar(float, _one_of(-0.0, 1e16, 2.0**53 + 2, 1.7976931348623157e308, 1e-7)),
    Scalar(Decimal, _one_of("-0", "1E+400", "0.000", "9" * 40)),
    Scalar(datetime, _zoned, _instant),
    Scalar(datetime, _one_of("0001-01-01T00:00:00Z", "9999-12-31T23:59:59.999999Z")),
    Scalar(timedelta, _one_of("PT0S", "-PT0.000001S", "P9999Y"), _duration),
    _animal(SerializeAsAny[Animal]),
    _animal(TypeVar("AnimalT", bound=Animal)),
    _choice(Literal["-date", "date", "<", ">"], "-date", "date", "<", ">"),
    _json(OrderedDict[str, int], {}, {"b": 1, "c": 2, "a": 3}),
    _json(list[OrderedDict[int, str]], [], [{"10": "", "9": "", "11": ""}]),
    _json(float | int | bool, 1.0, 1, True),
    _json(
        tuple[Decimal, datetime],
        ["0.10", "2026-03-01T12:00:00"],
        ["1", "2026-03-01T12:00:00+09:00"],
    ),
    _collection(set[int], [], [3, 0, -7]),
    _collection(frozenset[str], [], ["", "a"]),
    _collection(tuple[float, ...], [], [0.5, -0.0, 0.5]),
    _collection(dict[int, str], {}, {"10": "a", "-9": "", str(2**70): "b"}),
    _collection(dict[bool, int], {"true": 0, "false": 1}),
    _collection(dict[float, bool], {"0.1": False, "-2.5": True}),
    _collection(dict[Colour, str], {"+": "a", "dark blue": ""}),
    _collection(dict[datetime, int], {"2026-03-01T12:00:00": 1, "2026-03-01T12:00:00+09:00": 2}),
]


@dataclass
class Nullable:
    inner: Any
    is_collection = False

    def __post_init__(self):
        self.annotation, self.is_json = self.inner.annotation | None, self.inner.is_json

    def draw(self, rng):
        return None if rng.random() < 0.4 else self.inner.draw(rng)

    def wire(self, value, is_input):
        wired = self.inner.wire(value, is_input)
        return {"values": wired} if self.inner.is_collection else wired


@dataclass
class Collection:
    item: Any
    is_map: bool
    is_collection, is_json = True, False

    def __post_init__(self):
        item = self.item.annotation
        self.annotation = dict[str, item] if self.is_map else list[item]

    def draw(self, rng):
        entries = {key: self.item.draw(rng) for key in rng.sample(TEXTS, rng.randrange(3))}
        return entries if self.is_map else list(entries.values())

    def wire(self, value, is_input):
        def one(item):
            if isinstance(self.item, Nullable):
                return {} if item is None else {"value": self.item.wire(item, is_input)}
            wired = self.item.wire(item, is_input)
            return {"values": wired} if self.item.is_collection else wired

        return {k: one(v) for k, v in value.items()} if self.is_map else [one(v) for v in value]


class Model:
    is_collection = is_json = False

    def __init__(self, rng, depth, tag=None, holding=None):
        self.fields = {}
        declared = {"kind": (Literal[tag], ...)} if tag else {}
        keys = rng.sample(list(NAMES), rng.randrange(bool(holding), depth + 3))
        for index, key in enumerate(keys):
            kind = holding if holding and not index else any_kind(rng, depth)
            default = kind.draw(rng) if rng.random() < 0.5 else REQUIRED
            annotation = kind.annotation
            if rng.awkward and rng.random() < 0.25:
                annotation, default, value = annotation | MISSING, MISSING, MISSING
            else:
                value = ... if default is REQUIRED else _validated(annotation, default)
            self.fields[key] = kind, default
            declared[f"f{index}"] = (annotation, Field(value, alias=key))
        self.is_open = rng.awkward and rng.random() < 0.25
        config = BINARY | ({"extra": "allow"} if self.is_open else {})
        # Classes of one name are a clash to resolve.
        name = rng.choice(["Item", "CityEntry", "Builder", "HTTPThing", "Colour"])
        self.annotation = create_model(name, __config__=config, **declared)

    def draw(self, rng):
        extras = rng.choice([{}, {"more": [2**70, None], "less": 0.5}]) if self.is_open else {}
        return extras | {
            key: kind.draw(rng)
            for key, (kind, default) in self.fields.items()
            if default is REQUIRED or rng.random() < 0.6
        }

    def wire(self, value, is_input):
        result = {}
        for key, (kind, default) in self.fields.items():
            name = NAMES[key] + ("_json" if kind.is_json else "")
            if key not in value:
                continue
            has_presence = is_input or default is MISSING
            if value[key] is None and not (has_presence and kind.is_json):
                if has_presence and default is not None:
                    result[f"{name}_is_null"] = True
                continue
            result[name] = kind.wire(value[key], is_input)
            if kind.is_collection and has_presence and default not in (REQUIRED, [], {}):
                result[name] = {"values": result[name]}
        if extras := {k: v for k, v in value.items() if k not in (*self.fields, "kind")}:
            result["extra_json"] = _compact(extras)
        return result


class Union:
    is_collection = is_json = False

    def __init__(self, rng, depth):
        self.variants = {tag: Model(rng, depth, tag) for tag in ("cat", "dog")}
        either = reduce(operator.or_, [model.annotation for model in self.variants.values()])
        self.annotation = Annotated[either, Field(discriminator="kind")]

    def draw(self, rng):
        tag = rng.choice(list(self.variants))
        return {"kind": tag} | self.variants[tag].draw(rng)

    def wire(self, value, is_input):
        return {value["kind"]: self.variants[value["kind"]].wire(value, is_input)}


BINARY = ConfigDict(val_json_bytes="base64", ser_json_bytes="base64")


def _validated(annotation, value):
    holder = create_model("Holder", __config__=BINARY, value=(annotation, ...))
    return holder.model_validate_json(json.dumps({"value": value})).value


def any_kind(rng, depth):
    roll = rng.random() if depth else 0
    if roll < 0.45:
        kind = rng.choice(SCALARS + AWKWARD * rng.awkward)
    elif roll < 0.75:
        item = any_kind(rng, depth - 1)
        kind = item if item.is_json else Collection(item, is_map=rng.random() < 0.4)
    else:
        kind = Model(rng, depth - 1) if roll < 0.9 else Union(rng, depth - 1)
    return Nullable(kind) if rng.random() < 0.3 and not isinstance(kind, Nullable) else kind
