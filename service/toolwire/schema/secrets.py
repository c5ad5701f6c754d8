"""Finds the secrets in JSON by its schema, so that a copy can be shown or kept without them.

The JSON may be misspelt, invalid or no JSON at all. So where a schema holds a secret, any part that
has no place in the schema counts as one too.
"""

import copy
import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from typing import Any

from toolwire.redaction import MASK
from toolwire.schema import json_text
from toolwire.schema.shapes import Schema, Shape, Shapes, definition_name, loosen
from toolwire.text import to_json, well_formed

_SECRET = Shape()
_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*+"?')
_DEFINITIONS = {"$defs", "definitions"}


def masked(json_text: str, schema: Schema) -> str:
    """The JSON with each secret replaced by `MASK`. Text that is not JSON is replaced whole."""
    return Secrets(schema).masked(json_text)


class Secrets:
    """Where a schema has its secrets. It is false if there are none, and then costs nothing."""

    def __init__(self, schema: Schema) -> None:
        self._graph = _Graph(schema)
        try:
            is_needed = self._graph.holds_secret(schema)
            self._root = _SecretShapes(schema, self._graph).root if is_needed else []
        # The schema of a tool that a caller lends to a run may be any JSON object.
        except (AttributeError, TypeError, RecursionError):
            self._root = [_SECRET]

    def __bool__(self) -> bool:
        return bool(self._root)

    def masked(self, text: str) -> str:
        return self._split(text)[0]

    def values(self, text: str) -> set[str]:
        """The strings, numbers and keys that `masked` hides, but for the names of fields."""
        found = _scalars(self._split(text)[1])
        return {each for each in found if loosen(each) not in self._names}

    def _split(self, text: str) -> tuple[str, list[Any]]:
        """The text as it may be shown, and the parts that were taken out of it."""
        hidden: list[Any] = []
        if not (self and text.strip()):
            return text, hidden
        try:
            return well_formed(_written(json_text.parse(text), self._root, hidden)), hidden
        except (json_text.BadJson, RecursionError):
            return to_json(MASK), [text]

    @cached_property
    def _names(self) -> set[str]:
        fields = (node.get("properties") for node in self._graph.objects)
        return {loosen(name) for each in fields if isinstance(each, dict) for name in each}


def without_secret_defaults(schema: Schema) -> Schema:
    """For a schema from elsewhere. That of a Python type is written without them."""
    graph = _Graph(schema := copy.deepcopy(schema))
    # Under these, "default" is the name of a field.
    named = {id(node.get("properties")) for node in graph.objects}
    for node in graph.objects:
        if node.get("default") and id(node) not in named and graph.holds_secret(node):
            del node["default"]
    return schema


def _written(value: Any, shapes: list[Shape], hidden: list[Any]) -> str:
    """Follows every member of a union, so a place is secret if it is in any of them."""
    if value is None:
        return "null"
    fitting: list[Shape]
    if _SECRET in shapes:
        fitting = []
    elif isinstance(value, str) and _stands_for_json(value, shapes):
        with suppress(json_text.BadJson):
            return to_json(_written(json_text.parse(value), shapes, hidden))
        fitting = []
    else:
        fitting = [shape for shape in dict.fromkeys(shapes) if _fits(value, shape)]
    if not fitting:
        hidden.append(value)
        return to_json(MASK)
    if isinstance(value, dict):
        members = (
            f"{to_json(key)}:{_written(member, _of_key(key, fitting), hidden)}"
            for key, member in value.items()
        )
        return "{" + ",".join(members) + "}"
    if isinstance(value, list):
        items = (_written(item, _of_item(i, fitting), hidden) for i, item in enumerate(value))
        return "[" + ",".join(items) + "]"
    return str(value) if isinstance(value, Decimal) else to_json(value)


def _scalars(values: list[Any]) -> Iterator[str]:
    """A string may be JSON, or broken JSON, so whatever it has in quotes counts as well."""
    pending = list(values)
    for value in pending:
        if isinstance(value, dict):
            pending += [*value, *value.values()]
        elif isinstance(value, list):
            pending += value
        elif isinstance(value, str):
            yield value
            for quoted in _QUOTED.findall(value):
                with suppress(json_text.BadJson):
                    pending.append(json_text.parse(quoted))
        elif isinstance(value, int | Decimal) and not isinstance(value, bool):
            yield str(value)


def _stands_for_json(text: str, shapes: list[Shape]) -> bool:
    """Binding reads text as JSON where the schema wants something else."""
    others = [shape for shape in shapes if "string" not in shape.types]
    if len(others) == len(shapes):
        return True
    is_nested = json_text.without_mark(text).lstrip().startswith(("{", "["))
    return is_nested and any(shape.types & {"object", "array"} for shape in others)


def _fits(value: Any, shape: Shape) -> bool:
    if shape.choices is not None and value not in shape.choices:
        return False
    kinds = {dict: ["object"], list: ["array"], str: ["string"], bool: ["boolean"]}
    return not shape.types.isdisjoint(kinds.get(type(value), ["integer", "number"]))


def _of_key(key: str, shapes: list[Shape]) -> list[Shape]:
    """A key that is no field has no place even where extra ones are allowed: it may be an alias."""
    inner = []
    for shape in shapes:
        if name := shape.field_for(key):
            inner += shape.of_key(name)
        elif not shape.fields:
            inner += shape.rest
    return inner


def _of_item(index: int, shapes: list[Shape]) -> list[Shape]:
    return [inner for shape in shapes for inner in shape.of_item(index)]


class _SecretShapes(Shapes):
    """A part is secret as a whole if it has a secret under a keyword that shapes do not follow."""

    def __init__(self, schema: Schema, graph: "_Graph") -> None:
        self._graph = graph
        super().__init__(schema)

    def _union(self, schema: Schema | bool) -> list[Shape]:
        if isinstance(schema, dict):
            followed = self._followed(schema) | _DEFINITIONS
            if self._graph.holds_secret({k: v for k, v in schema.items() if k not in followed}):
                return [_SECRET]
        return super()._union(schema)

    def _followed(self, schema: Schema) -> set[str]:
        if name := definition_name(schema):
            return {"$ref"} if name in self._definitions else set()
        if union := next((key for key in ("anyOf", "oneOf") if schema.get(key)), None):
            # A discriminator only repeats the references of the members.
            return {union, "discriminator"}
        followed = {"properties", "prefixItems"}
        if "items" in schema:
            return followed if isinstance(schema["items"], list) else followed | {"items"}
        if schema.keys() & {"properties", "additionalProperties"}:
            return followed | {"additionalProperties"}
        is_one_pattern = len(schema.get("patternProperties", ())) == 1
        return followed | {"patternProperties"} if is_one_pattern else followed


class _Graph:
    """The objects and arrays of a schema, each leading to those in it and to what it refers to."""

    def __init__(self, schema: Schema) -> None:
        self._whole = schema
        parents: dict[int, list[Any]] = {id(schema): []}
        parts: list[Any] = [schema]
        for part in parts:
            for inner in self._under(part):
                if id(inner) not in parents:
                    parts.append(inner)
                parents.setdefault(id(inner), []).append(part)
        self.objects: list[Schema] = [part for part in parts if isinstance(part, dict)]
        self._holders: set[int] = set()
        holders = list(filter(_is_marked, self.objects))
        for part in holders:
            if id(part) not in self._holders:
                self._holders.add(id(part))
                holders += parents[id(part)]

    def holds_secret(self, part: Schema) -> bool:
        """At any depth. The part may be a copy of one of the schema's, with fewer keywords."""
        return _is_marked(part) or any(id(each) in self._holders for each in self._under(part))

    def _under(self, part: Any) -> list[Any]:
        inner = part
        if isinstance(part, dict):
            references = (part.get("$ref"), part.get("$dynamicRef"))
            inner = [*part.values(), *(self._target(r) for r in references if isinstance(r, str))]
        return [each for each in inner if isinstance(each, dict | list)]

    def _target(self, reference: str) -> Any:
        """A reference that is not a plain path may lead anywhere in the schema."""
        start, *steps = reference.split("/")
        node: Any = self._whole
        for step in steps:
            if not (isinstance(node, dict) and step in node):
                return self._whole
            node = node[step]
        return node if start == "#" else self._whole


def _is_marked(part: Schema) -> bool:
    return part.get("writeOnly") is True or part.get("format") == "password"
