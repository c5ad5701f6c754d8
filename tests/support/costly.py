"""Models that are dear to bind, and inputs for them of about any size."""

import functools
import json
import operator
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, create_model, model_validator
from typing_extensions import TypeAliasType, TypedDict


class And(BaseModel):
    op: Literal["and"]
    of: list["Filter"]


@dataclass
class Or:
    of: list["Filter"]
    op: Literal["or"] = "or"


class Eq(TypedDict):
    op: Literal["eq"]
    value: int | str


Filter = And | Or | Eq


class Left(BaseModel):
    """Nothing tells it from Right."""

    next: "Left | Right | None" = None
    size: int = 0


class Right(Left):
    @model_validator(mode="before")
    @classmethod
    def unchanged(cls, data):
        return data


Nest = TypeAliasType("Nest", "list[Nest] | tuple[Nest, ...] | int")
Row = create_model("Row", **{f"column_{n}": (int, ...) for n in range(10)})
Wide = create_model("Wide", **{f"option_{n}": (list[int], []) for n in range(30)})
KINDS = [create_model(f"Kind{n}", kind=(Literal[f"k{n}"], ...), n=(int, 0)) for n in range(30)]
KEYED = [create_model(f"Keyed{n}", **{f"k{n}": (int, ...)}) for n in range(30)]


class Query(BaseModel):
    filter: Filter | None = None
    numbers: list[int] = []
    rows: list[Row] = []
    wide: list[Wide] = []
    kinds: list[functools.reduce(operator.or_, KINDS)] = []
    keyed: list[functools.reduce(operator.or_, KEYED)] = []
    amounts: dict[str, Annotated[Decimal, Field(gt=0, max_digits=30)]] = {}
    anything: Any = None
    text: str = ""


class Puzzle(BaseModel):
    chain: Left | None = None
    nest: Nest = 0
    ratio: Fraction = Fraction(0)


def nested(opening, inner, closing, depth):
    return opening * depth + inner + closing * depth


def listed(field, item, size):
    return f'{{"{field}":[{",".join([item] * (size // (len(item) + 1)))}]}}'


def deep_filter(leaf='{"op":"eq","value":1}', depth=20, opening='{"op":"and","of":['):
    return f'{{"filter":{nested(opening, leaf, "]}", depth)}}}'


def inputs(size):
    """By name: the model, the JSON, and the reason that it is refused for, or None."""
    invalid, costly = "TOOL_INPUT_INVALID", "INPUT_TOO_COSTLY"
    row = json.dumps(dict.fromkeys(Row.model_fields, 1), separators=(",", ":"))
    leaves = listed("of", '{"op":"eq","value":1}', size).replace("{", '{"op":"and",', 1)
    return {
        "a recursive union": (Query, deep_filter(), None),
        "that with a bad leaf": (Query, deep_filter('{"op":"eq","value":[]}'), invalid),
        "that with bad tags": (Query, deep_filter(opening='{"op":"xor","of":['), invalid),
        "that with many leaves": (Query, deep_filter(leaves), None),
        "a union with no tags": (
            Puzzle,
            nested('{"chain":', nested('{"next":', "{}", "}", 40), "}", 1),
            costly,
        ),
        "a union of arrays": (Puzzle, f'{{"nest":{nested("[", "null", "]", 40)}}}', costly),
        "a huge fraction": (Puzzle, '{"ratio":"1e999999999"}', invalid),
        "records": (Query, listed("rows", row, size), None),
        "empty records": (Query, listed("rows", "{}", size), invalid),
        "records of defaults": (Query, listed("wide", "{}", size), costly),
        "wrong items": (Query, listed("numbers", '"x"', size), invalid),
        "huge exponents": (Query, listed("numbers", "1e4000", size // 10), costly),
        "30 tagged members": (Query, listed("kinds", '{"kind":"k29"}', size), None),
        "30 untagged members": (Query, listed("keyed", '{"k29":1}', size), None),
        "empty arrays": (Query, listed("anything", "[]", size), None),
    }
