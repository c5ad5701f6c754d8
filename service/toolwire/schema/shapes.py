"""A JSON Schema, cut down to what the binder asks of it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from toolwire.schema.json_schema import Schema, definition_name

ALL_TYPES = frozenset({"null", "boolean", "integer", "number", "string", "array", "object"})
_JSON_TYPES = {type(None): "null", bool: "boolean", int: "integer", float: "number", str: "string"}
_PLAIN = (type(None), bool, int, str)


@dataclass(eq=False)
class Shape:
    """One form that a value may take. A union is a list of these."""

    types: frozenset[str] = ALL_TYPES
    is_decimal: bool = False
    choices: list[Any] | None = None
    # An array has `prefix` for its first positions. An object has `fields`, unless it is a dict.
    prefix: list[list["Shape"]] = field(default_factory=list)
    fields: dict[str, list["Shape"]] | None = None
    required: frozenset[str] = frozenset()
    names: dict[str, str] = field(default_factory=dict)
    loose_names: dict[str, str | None] = field(default_factory=dict)
    # The shapes of all other items or keys: empty if there may be none.
    rest: list["Shape"] = field(default_factory=list)

    @cached_property
    def as_sent(self) -> dict[str, set[type]]:
        """For each field, the scalar types that the binder has no need to look at."""
        return {
            name: {kind for kind in _PLAIN for shape in shapes if _JSON_TYPES[kind] in shape.types}
            for name, shapes in (self.fields or {}).items()
        }

    def field_for(self, key: str) -> str | None:
        return self.names.get(key) or self.loose_names.get(loosen(key))

    def of_key(self, name: str) -> list["Shape"]:
        return self.fields.get(name, self.rest) if self.fields else self.rest

    def of_item(self, index: int) -> list["Shape"]:
        return self.prefix[index] if index < len(self.prefix) else self.rest


ANYTHING = [Shape()]
ANYTHING[0].rest = ANYTHING


def loosen(key: str) -> str:
    return key.replace("_", "").replace("-", "").casefold()


class Shapes:
    """Compiles a schema. `root` is the result."""

    def __init__(self, schema: Schema) -> None:
        self._definitions = schema.get("$defs", {})
        self._compiled: dict[int, Shape] = {}
        self.root = self._union(schema)
        self.allows_unknown_keys = any(
            shape.fields is not None and shape.rest for shape in self._compiled.values()
        )

    def _union(self, schema: Schema | bool) -> list[Shape]:
        if not isinstance(schema, dict):
            return ANYTHING if schema else []
        if name := definition_name(schema):
            return self._union(self._definitions.get(name, True))
        if members := schema.get("anyOf") or schema.get("oneOf"):
            return [shape for member in members for shape in self._union(member)]
        return [self._compiled.get(id(schema)) or self._compile(schema)]

    def _compile(self, schema: Schema) -> Shape:
        choices = [schema["const"]] if "const" in schema else schema.get("enum")
        # Stored before its parts are compiled, since one of them may refer back to it.
        shape = self._compiled[id(schema)] = Shape(
            _types(schema, choices), is_decimal="x-decimal" in schema, choices=choices
        )
        shape.prefix = [self._union(item) for item in schema.get("prefixItems", ())]
        values = next(iter(schema.get("patternProperties", {}).values()), True)
        shape.rest = self._union(schema.get("items", schema.get("additionalProperties", values)))
        if "properties" in schema:
            shape.fields = {name: self._union(s) for name, s in schema["properties"].items()}
            shape.required = frozenset(schema.get("required", ()))
            shape.names = schema.get("x-aliases", {}) | {name: name for name in shape.fields}
            for spelling, name in shape.names.items():
                # Where two fields differ only in case, neither matches loosely.
                clash = shape.loose_names.get(loosen(spelling), name) != name
                shape.loose_names[loosen(spelling)] = None if clash else name
        return shape


def _types(schema: Schema, choices: list[Any] | None) -> frozenset[str]:
    if declared := schema.get("type"):
        return frozenset([declared] if isinstance(declared, str) else declared)
    if choices and all(type(choice) in _JSON_TYPES for choice in choices):
        return frozenset(_JSON_TYPES[type(choice)] for choice in choices)
    return ALL_TYPES
