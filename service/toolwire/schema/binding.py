"""Turns a caller's JSON into a tool's input.

A first pass, led by the schema, forgives how the JSON is spelt and refuses what pydantic would
change or drop in silence. pydantic then validates the result, once.
"""

import difflib
import json
import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import ErrorDetails

from toolwire.errors import Code, Failure, Violation
from toolwire.schema import json_text
from toolwire.schema.shapes import (
    ANYTHING,
    Schema,
    Shape,
    Shapes,
    binding_schema,
    loosen,
    published_schema,
)
from toolwire.text import listing

Path = tuple[str | int, ...]

_encode = json.JSONEncoder(check_circular=False).encode
_ENOUGH_VIOLATIONS = 100
_MAX_INTEGER_DIGITS = 4000


class Binder:
    """The input codec of a Python type."""

    def __init__(
        self, input_type: Any, descriptions: Mapping[str, str] = {}, description: str = ""
    ) -> None:
        """The descriptions are for the fields, and for the whole, that have none of their own."""
        self._adapter = TypeAdapter[Any](input_type)
        self._shapes = Shapes(binding_schema(self._adapter))
        self._descriptions, self._description = descriptions, description
        self.schema: Schema = published_schema(self._adapter, "validation", self._described)

    def schema_from(self, generator: type[GenerateJsonSchema]) -> Schema:
        return self._described(self._adapter.json_schema(schema_generator=generator))

    def _described(self, schema: Schema) -> Schema:
        for name, member in schema.get("properties", {}).items():
            if name in self._descriptions:
                member.setdefault("description", self._descriptions[name])
        if self._description:
            schema.setdefault("description", self._description)
        return schema

    def bind(self, arguments_json: str, max_depth: int) -> Any:
        """Returns the validated input, or raises `ToolInputInvalid`."""
        arguments = read_arguments(arguments_json, self._shapes, max_depth)
        try:
            # "forbid" keeps a union from falling back on a member that would drop keys.
            extra: Any = None if self._shapes.allows_unknown_keys else "forbid"
            return self._adapter.validator.validate_json(_encode(arguments), extra=extra)
        except ValidationError as error:
            faults = error.errors(include_url=False, include_input=False)
            raise invalid_input([_violation(fault) for fault in faults]) from None


def read_arguments(arguments_json: str, shapes: Shapes, max_depth: int) -> dict[str, Any]:
    """Parses the text, and makes the first pass. Raises `ToolInputInvalid`."""
    try:
        arguments = json_text.parse(arguments_json) if arguments_json.strip() else {}
    except json_text.BadJson as error:
        raise invalid_input([Violation("", f"Not valid JSON: {error}.")]) from None
    if not isinstance(arguments, dict):
        raise invalid_input([Violation("", 'Expected a JSON object, such as {"key": 1}.')])
    first_pass = _FirstPass(max_depth)
    normalised: dict[str, Any] = first_pass.normalise(arguments, shapes.root, ())
    if first_pass.violations:
        raise invalid_input(first_pass.violations)
    return normalised


def _violation(fault: ErrorDetails) -> Violation:
    # What a validator raised speaks for itself.
    raised = fault.get("ctx", {}).get("error") if fault["type"] == "value_error" else None
    return Violation(format_path(fault["loc"]), fault["msg"] if raised is None else str(raised))


def invalid_input(violations: list[Violation]) -> Failure:
    shown = [str(violation).rstrip(".") + "." for violation in violations[:5]]
    more = f" ({len(violations)} faults found.)" if len(violations) > len(shown) else ""
    message = f"The arguments are invalid.{more} {' '.join(shown)}"
    return Failure(Code.TOOL_INPUT_INVALID, message, violations=violations)


def format_path(path: Iterable[str | int]) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{step[:80]}" for step in path)
    return "".join(steps).removeprefix(".")


class _FirstPass:
    """Carries every member of a union that still fits, and never backtracks."""

    def __init__(self, max_depth: int) -> None:
        self.violations: list[Violation] = []
        self._max_depth = max_depth

    def normalise(self, value: Any, shapes: list[Shape], path: Path) -> Any:
        if isinstance(value, str):
            return self._string(value, shapes, path)
        if isinstance(value, bool):
            if not _allow(shapes, "boolean") and _allow(shapes, "integer", "number"):
                self._refuse(path, f"Expected a number, not {json.dumps(value)}.")
            return value
        if isinstance(value, Decimal):
            return self._fraction(value, shapes, path)
        if isinstance(value, int):
            if value.bit_length() > 1023 and not _allow(shapes, "integer"):
                return self._fraction(Decimal(value), shapes, path)
            return value
        if value is None:
            return None
        if len(path) >= self._max_depth:
            return self._refuse(path, f"Nested more than {self._max_depth} levels deep.")
        if isinstance(value, list):
            return self._array(value, _those(shapes, "array"), path)
        return self._object(value, _closest(value, _those(shapes, "object")), path)

    def _string(self, text: str, shapes: list[Shape], path: Path) -> Any:
        if _allow(shapes, "string"):
            return text
        try:
            decoded = json_text.parse(text)
        except json_text.BadJson as error:
            if text.lstrip().startswith(("{", "[")):
                self._refuse(path, f"Not valid JSON: {error}.")
            with suppress(ValueError):
                if _allow(shapes, "number") and not math.isfinite(float(text)):
                    self._refuse(path, "Expected a finite number.")
            return text
        # Text that decodes to something the field cannot hold is left for its validators.
        wrong = isinstance(decoded, str) or (
            isinstance(decoded, int | Decimal)
            and not _allow(shapes, "integer", "number", "boolean")
        )
        return text if wrong else self.normalise(decoded, shapes, path)

    def _fraction(self, number: Decimal, shapes: list[Shape], path: Path) -> Any:
        numeric = [shape for shape in shapes if "number" in shape.types]
        if numeric and numeric[0].is_decimal:
            return str(number)  # pydantic reads a JSON number as a float, but text exactly.
        if not numeric and _allow(shapes, "integer"):
            if number.adjusted() > _MAX_INTEGER_DIGITS:
                return self._refuse(path, "The number is too large.")
            if number != number.to_integral_value():
                return self._refuse(path, "Expected a whole number.")
            return int(number)
        if math.isinf(nearest := float(number)):
            return self._refuse(path, "The number is too large.")
        return nearest

    def _array(self, items: list[Any], shapes: list[Shape], path: Path) -> list[Any]:
        if len(shapes) == 1 and not shapes[0].prefix:
            return [
                self.normalise(item, shapes[0].rest, (*path, i)) for i, item in enumerate(items)
            ]
        return [
            self.normalise(item, [s for shape in shapes for s in shape.of_item(i)], (*path, i))
            for i, item in enumerate(items)
        ]

    def _object(self, members: dict[str, Any], shapes: list[Shape], path: Path) -> dict[str, Any]:
        result: dict[str, Any] = {}
        left_out = []
        as_sent = shapes[0].as_sent
        for key, value in members.items():
            if type(value) in as_sent.get(key, ()) and key not in result:
                result[key] = value
                continue
            name = shapes[0].field_for(key) or key
            inner = shapes[0].of_key(name)
            for shape in shapes[1:]:
                inner = inner + shape.of_key(name)
            if not inner:
                if len(self.violations) < _ENOUGH_VIOLATIONS:
                    self._refuse((*path, key), _unknown_field(key, shapes[0]))
            elif name in result:
                self._refuse((*path, key), f"Another key already sets {name!r}.")
            else:
                result[name] = self.normalise(value, inner, (*path, name))
                # Models, and many languages' JSON, write null for an option that is not set.
                if value is None and not _allow(inner, "null"):
                    left_out += [name] if all(name in s.optional for s in shapes) else []
        for name in left_out:
            del result[name]
        return result

    def _refuse(self, path: Path, description: str) -> None:
        if len(self.violations) < _ENOUGH_VIOLATIONS:
            self.violations.append(Violation(format_path(path), description))


def _allow(shapes: list[Shape], *types: str) -> bool:
    for shape in shapes:  # noqa: SIM110 - It runs for every value, and `any` takes thrice as long.
        if not shape.types.isdisjoint(types):
            return True
    return False


def _those(shapes: list[Shape], json_type: str) -> list[Shape]:
    """The shapes of that type. If there is none, pydantic will say so."""
    if len(shapes) == 1 and json_type in shapes[0].types:
        return shapes
    # Without repeats, which a recursive union would double at each level.
    return [shape for shape in dict.fromkeys(shapes) if json_type in shape.types] or ANYTHING


def _closest(members: dict[str, Any], shapes: list[Shape]) -> list[Shape]:
    """The members of a union that an object's keys and tags fit best."""
    if len(shapes) == 1:
        return shapes
    distances = [_distance(members, shape) for shape in shapes]
    least = min(distances)
    return [shape for shape, distance in zip(shapes, distances, strict=True) if distance == least]


def _distance(members: dict[str, Any], shape: Shape) -> tuple[int, ...]:
    names = {key: shape.field_for(key) or key for key in members}
    inner = {key: shape.of_key(name) for key, name in names.items()}
    wrong_tags = sum(
        all(s.choices is not None and members[key] not in s.choices for s in options)
        for key, options in inner.items()
        if options
    )
    unknown = sum(not options for options in inner.values())
    missing = len(shape.required.difference(names.values()))
    respelt = sum(key != name for key, name in names.items())
    return wrong_tags, unknown, missing, respelt


def _unknown_field(key: str, shape: Shape) -> str:
    fields = {loosen(name): name for name in shape.fields or ()}
    if nearest := difflib.get_close_matches(loosen(key[:80]), fields, n=1):
        return f"Unknown field. Did you mean {fields[nearest[0]]!r}?"
    return f"Unknown field. The fields are: {listing(shape.fields or ())}."
