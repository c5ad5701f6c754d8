"""The `json_extract` tool."""

import json
import re
import sys
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, BeforeValidator, Field

from toolwire import Tool, ToolContext, ToolError, tool
from toolwire_tools.messages import quote, refusal

_MAX_DEPTH = 64
_MAX_DIGITS = 4000
_MAX_KEYS = 100
_MAX_ARRAYS = 250_000

_QUOTED = r""""(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+'"""
_STEP = re.compile(rf"""\.?\[\s*({_QUOTED}|-?[0-9]+)\s*\]|\.({_QUOTED}|[^.\[\]"'][^.\[\]]*)""")
# Strings are matched only so that what they hold is passed over.
_LANDMARK = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[\]{}]|NaN|-?Infinity')
_SURROGATE = re.compile("[\ud800-\udfff]")


def _as_text(value: Any) -> Any:
    """Models often send the document itself instead of its text."""
    return json.dumps(value) if isinstance(value, dict | list) else value


@dataclass  # A pydantic model has a method named json.
class JsonExtractInput:
    json: Annotated[str, BeforeValidator(_as_text), Field(description="The JSON, as text.")]
    path: Annotated[
        str,
        Field(
            max_length=1000,
            description='Such as user.name, items[0].id, items[-1] or hosts["example.com"].',
        ),
    ]


class JsonExtractOutput(BaseModel):
    found: bool = Field(description="False if the path leads nowhere. A stored null is found.")
    value: Any = Field(description="Any JSON value.")
    keys: list[str] = Field(
        default=[],
        exclude_if=lambda keys: not keys,
        description=f"If not found: the first {_MAX_KEYS} keys of the object where the path stops.",
    )
    note: str = Field(
        default="",
        exclude_if=lambda note: not note,
        description="Why nothing was found, or how the value differs from the document's.",
    )


@tool(
    name="json_extract",
    description="Gives the value at a path in a JSON document, or the keys that exist there.",
    read_only=True,
)
class JsonExtractTool(Tool[JsonExtractInput, JsonExtractOutput]):
    def execute(self, input: JsonExtractInput, context: ToolContext) -> JsonExtractOutput:
        steps = _read_path(input.path)
        value, where = _read_document(input.json), "$"
        for step in steps:
            if isinstance(value, dict) and step.key in value:
                value = value[step.key]
            elif isinstance(value, list) and step.position in range(-len(value), len(value)):
                value = value[int(step.key)]
            else:
                return _not_found(value, where, step)
            where += step.written
        notes: set[str] = set()
        value = _sendable(value, notes)
        return JsonExtractOutput(found=True, value=value, note=" ".join(sorted(notes)))


class _Step(NamedTuple):
    written: str
    key: str
    position: int | None


def _numeral(text: str) -> bytes:
    """A number stays as the document wrote it, in bytes, unless it is sent back."""
    return text.encode()


def _read_path(path: str) -> list[_Step]:
    # The $ of a key such as $ref is not the root.
    rest = re.sub(r"^\$(?=[.\[]|$)", "", path.strip())
    if rest in ("", "."):
        return []
    rest = rest if rest[0] in ".[" else f".{rest}"
    steps = []
    while rest:
        if not (found := _STEP.match(rest)):
            raise _bad_path(rest)
        text = found[1] or found[2]
        if text[0] in "\"'":
            steps.append(_Step(found[0], _unquote(text), None))
        else:
            position = int(text) if re.fullmatch(r"-?[0-9]+", text) else None
            steps.append(_Step(found[0], text, position))
        rest = rest[found.end() :]
    return steps


def _unquote(text: str) -> str:
    as_json = {"\\'": "'", '"': '\\"'}
    inner = re.sub(r'\\.|"', lambda found: as_json.get(found[0], found[0]), text[1:-1])
    try:
        return str(json.loads(f'"{inner}"', strict=False))
    except ValueError:
        raise _bad_path(text) from None


def _bad_path(rest: str) -> ToolError:
    return refusal(
        "PATH_INVALID",
        f"The path cannot be read from {quote(rest)} on. Write it like items[0].id or "
        'hosts["example.com"]. There are no wildcards, slices or filters.',
    )


def _read_document(text: str) -> Any:
    text = text.removeprefix("\ufeff")
    if fenced := re.fullmatch(r"(?is)(\s*```(?:json)?)(.*)```", text.rstrip()):
        text = re.sub(r"\S", " ", fenced[1]) + fenced[2]  # Spaces keep the positions true.
    _check_size(text)
    try:
        # The parser holds the GIL, and so the event loop, except in a hook written in Python.
        document = json.loads(
            text, parse_int=_numeral, parse_float=_numeral, object_hook=lambda members: members
        )
        _check_landmarks(text)
    except json.JSONDecodeError as error:
        near = text[max(0, error.pos - 20) : error.pos + 20]
        # The position of a string that never ends is its start, so only the message tells.
        cut = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
        raise refusal(
            "JSON_INVALID",
            f"Not valid JSON: {error.msg.removesuffix(' at')} at line {error.lineno}, "
            f"column {error.colno}, near {quote(near)}."
            + (" The text ends early: give the whole document." if cut else ""),
        ) from None
    except RecursionError:
        raise _too_deep() from None
    return document


def _check_size(text: str) -> None:
    """The parser has no hook for an array, so very many of them would hold up the server."""
    arrays = (found for found in _LANDMARK.finditer(text) if found[0] == "[")
    if text.count("[") > _MAX_ARRAYS and any(islice(arrays, _MAX_ARRAYS, None)):
        raise refusal(
            "JSON_TOO_LARGE", f"The JSON has more than {_MAX_ARRAYS:,} arrays. Give a part of it."
        )


def _check_landmarks(text: str) -> None:
    """Refuses what Python's parser lets through."""
    depth = 0
    for found in _LANDMARK.finditer(text):
        first = text[found.start()]
        if first in "NI-":
            raise json.JSONDecodeError(f"{found[0]} is not a JSON number", text, found.start())
        depth += (first in "[{") - (first in "]}")
        if depth > _MAX_DEPTH:
            raise _too_deep()


def _too_deep() -> ToolError:
    return refusal("JSON_TOO_DEEP", f"The JSON is nested more than {_MAX_DEPTH} levels deep.")


def _not_found(value: Any, where: str, step: _Step) -> JsonExtractOutput:
    keys = []
    match value:
        case dict():
            keys = [_sendable(key, set()) for key in islice(value, _MAX_KEYS)]
            kind = f"an object of size {len(value)}"
        case list():
            kind = f"an array with indexes 0 to {len(value) - 1}" if value else "an empty array"
        case bytes():
            kind = "a number"
        case str():
            kind = "a string"
        case _:
            kind = json.dumps(value)
    note = f"{where} has no {quote(step.key)}: it is {kind}."
    return JsonExtractOutput(found=False, value=None, keys=keys, note=note)


def _sendable(value: Any, notes: set[str]) -> Any:
    match value:
        case dict():
            return {_sendable(key, notes): _sendable(item, notes) for key, item in value.items()}
        case list():
            return [_sendable(item, notes) for item in value]
        case bytes():
            if (number := _number(value.decode())) is not None:
                return number
            notes.add("A number that a 64-bit float cannot hold is given as a string.")
            return value.decode()
        case str() if _SURROGATE.search(value):
            notes.add("Half of a surrogate pair is given as U+FFFD.")
            return _SURROGATE.sub("\ufffd", value)
    return value


def _number(numeral: str) -> int | float | None:
    """The number, unless converting it would change it."""
    if numeral.lstrip("-").isdigit():
        return int(numeral) if len(numeral) <= _MAX_DIGITS else None
    number = float(numeral)
    digits = numeral.lower().partition("e")[0].replace(".", "").strip("-0")
    if not digits:
        return number
    if not 0 < abs(number) <= sys.float_info.max:
        return None
    # 0.10000000000000001 is how some programs write the float 0.1.
    spellings = (repr(number), f"{number:.17g}")
    if (exact := Decimal(numeral)) in map(Decimal, spellings):
        return number
    return int(exact) if exact == exact.to_integral_value() else None
