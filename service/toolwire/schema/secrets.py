"""Finds the secrets in JSON by its schema, so that a copy can be shown or kept without them.

The JSON may be misspelt, invalid or no JSON at all. So where a schema holds a secret, any part that
has no place in the schema counts as one too.
"""

from decimal import Decimal
from typing import Any

from toolwire.schema import json_text
from toolwire.schema.shapes import Schema, Shape, Shapes, definition_name
from toolwire.text import to_json, well_formed

MASK = "**********"

_SECRET = Shape()
_DEFINITIONS = {"$defs", "definitions"}


def masked(json_text: str, schema: Schema) -> str:
    """The JSON with each secret replaced by `MASK`. Text that is not JSON is replaced whole."""
    return Secrets(schema).masked(json_text)


class Secrets:
    """Where a schema has its secrets. It is false if there are none, and then costs nothing."""

    def __init__(self, schema: Schema) -> None:
        self._root = _SecretShapes(schema).root if holds_secret(schema, schema) else []

    def __bool__(self) -> bool:
        return bool(self._root)

    def masked(self, text: str) -> str:
        if not (self and text.strip()):
            return text
        try:
            return well_formed(_written(json_text.parse(text), self._root))
        except (json_text.BadJson, RecursionError):
            return to_json(MASK)


def _written(value: Any, shapes: list[Shape]) -> str:
    """Follows every member of a union, so a place is secret if it is in any of them."""
    if value is None:
        return "null"
    if _SECRET in shapes:
        return to_json(MASK)
    if isinstance(value, str) and _stands_for_json(value, shapes):
        try:
            return to_json(_written(json_text.parse(value), shapes))
        except json_text.BadJson:
            return to_json(MASK)
    if not (fitting := [shape for shape in dict.fromkeys(shapes) if _fits(value, shape)]):
        return to_json(MASK)
    if isinstance(value, dict):
        members = (f"{to_json(k)}:{_written(v, _of_key(k, fitting))}" for k, v in value.items())
        return "{" + ",".join(members) + "}"
    if isinstance(value, list):
        items = (_written(item, _of_item(index, fitting)) for index, item in enumerate(value))
        return "[" + ",".join(items) + "]"
    return str(value) if isinstance(value, Decimal) else to_json(value)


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

    def __init__(self, schema: Schema) -> None:
        self._whole = schema
        super().__init__(schema)

    def _union(self, schema: Schema | bool) -> list[Shape]:
        if isinstance(schema, dict):
            followed = self._followed(schema)
            if holds_secret({k: v for k, v in schema.items() if k not in followed}, self._whole):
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


def holds_secret(part: Schema, whole: Schema) -> bool:
    """Whether a part of a schema has a secret at any depth."""
    pending: list[Any] = [{k: v for k, v in part.items() if k not in _DEFINITIONS}]
    seen = set()
    for node in pending:
        if isinstance(node, list):
            pending += node
        elif isinstance(node, dict) and id(node) not in seen:
            seen.add(id(node))
            if node.get("writeOnly") is True or node.get("format") == "password":
                return True
            pending += node.values()
            references = (node.get("$ref"), node.get("$dynamicRef"))
            pending += [_target(each, whole) for each in references if isinstance(each, str)]
    return False


def _target(reference: str, whole: Schema) -> Any:
    """A reference that is not a plain path may lead anywhere in the schema."""
    start, *steps = reference.split("/")
    node: Any = whole
    for step in steps:
        if not (isinstance(node, dict) and step in node):
            return whole
        node = node[step]
    return node if start == "#" else whole
