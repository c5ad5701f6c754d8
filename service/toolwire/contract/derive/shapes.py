"""The JSON Schema of an input or an output, and the protobuf shape that each part of it takes."""

import enum
import json
from collections import OrderedDict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, time, timedelta
from typing import Any

from pydantic.json_schema import JsonSchemaValue
from pydantic_core import MISSING, to_jsonable_python

from toolwire.contract.constraints import LIMITS, limits_of
from toolwire.schema.codecs import Codec
from toolwire.schema.files import File
from toolwire.schema.shapes import Schema, WithoutSecretDefaults, definition_name

_BOUNDS = {
    "ge": "minimum",
    "gt": "exclusiveMinimum",
    "le": "maximum",
    "lt": "exclusiveMaximum",
    "multiple_of": "multipleOf",
    "max_digits": "maxDigits",
    "decimal_places": "maxDecimalPlaces",
    "now_op": "when",
}
_BYTES_SPELLINGS = {"utf8": "utf8", "base64": "base64url", "hex": "hex"}
_EMPTY: dict[type, Any] = {list: [], set: [], frozenset: [], tuple: [], dict: {}}
_SCALARS = {"string": "string", "integer": "int64", "number": "double", "boolean": "bool"}
_STRING_FORMATS = {"date-time": "timestamp", "duration": "duration"}
_BYTES_FORMATS = ("utf8", "base64", "base64url", "hex")


def contract_schema(codec: Codec) -> Schema:
    return codec.schema_from(Generator)


class Generator(WithoutSecretDefaults):
    # The published schema has already given each of these warnings.
    ignored_warning_kinds = {"skipped-choice", "non-serializable-default", "skipped-discriminator"}  # noqa: RUF012

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._class_config: dict[str, Any] = {}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def field_is_required(self, field: Any, total: bool) -> bool:
        if self.mode == "validation":
            return super().field_is_required(field, total)
        # An output has a field that has a default, too.
        declared = field["type"] != "typed-dict-field" or field.get("required", total)
        return bool(declared) and not field.get("serialization_exclude_if")

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        result = super().default_schema(schema)
        factory = schema.get("default_factory")
        if isinstance(factory, type) and factory in _EMPTY:
            return result | {"default": _EMPTY[factory]}
        return result | {"x-missing": True} if schema.get("default") is MISSING else result

    def model_fields_schema(self, schema: Any) -> JsonSchemaValue:
        return self._with_unlisted(super().model_fields_schema(schema), schema["fields"].items())

    def dataclass_args_schema(self, schema: Any) -> JsonSchemaValue:
        named = ((each["name"], each) for each in schema["fields"])
        return self._with_unlisted(super().dataclass_args_schema(schema), named)

    def _with_unlisted(self, result: Schema, fields: Iterable[tuple[str, Any]]) -> Schema:
        """Notes the defaults of an output's fields that `SkipJsonSchema` hides."""
        unlisted = {}
        for name, member in fields if self.mode == "serialization" else ():
            key, inner = member.get("serialization_alias", name), member["schema"]
            if key not in result["properties"] and not member.get("serialization_exclude"):
                # It may have no default, or one that JSON cannot hold.
                with suppress(KeyError, TypeError, ValueError):
                    default = (
                        inner["default"] if "default" in inner else _EMPTY[inner["default_factory"]]
                    )
                    unlisted[key] = to_jsonable_python(default)
        return result | {"x-unlisted": unlisted} if unlisted else result

    def model_schema(self, schema: Any) -> JsonSchemaValue:
        return self._within(schema, super().model_schema)

    def dataclass_schema(self, schema: Any) -> JsonSchemaValue:
        result = self._within(schema, super().dataclass_schema)
        return result | {"x-file": True} if schema["cls"] is File else result

    def typed_dict_schema(self, schema: Any) -> JsonSchemaValue:
        return self._within(schema, super().typed_dict_schema)

    def _within(self, schema: Any, generate: Callable[[Any], JsonSchemaValue]) -> JsonSchemaValue:
        outer, self._class_config = self._class_config, schema.get("config", {})
        try:
            return generate(schema)
        finally:
            self._class_config = outer

    def bytes_schema(self, schema: Any) -> JsonSchemaValue:
        setting = "val_json_bytes" if self.mode == "validation" else "ser_json_bytes"
        spelling = _BYTES_SPELLINGS[self._class_config.get(setting, "utf8")]
        return super().bytes_schema(schema) | {"format": spelling, "x-bytes": True}

    def dict_schema(self, schema: Any) -> JsonSchemaValue:
        result = super().dict_schema(schema)
        keys = self.generate_inner(schema["keys_schema"]) if "keys_schema" in schema else {}
        # pydantic describes only keys that are strings.
        return result if keys.get("type") in (None, "string") else result | {"propertyNames": keys}

    def ordered_dict_schema(self, schema: Any) -> JsonSchemaValue:
        return super().ordered_dict_schema(schema) | {"x-ordered": True}

    def lax_or_strict_schema(self, schema: Any) -> JsonSchemaValue:
        # This is how pydantic 2.13 spells an OrderedDict.
        check = schema["strict_schema"].get("steps", [{}])[0].get("python_schema", {})
        result = super().lax_or_strict_schema(schema)
        return result | {"x-ordered": True} if check.get("cls") is OrderedDict else result

    def enum_schema(self, schema: Any) -> JsonSchemaValue:
        result = super().enum_schema(schema)
        if issubclass(schema["cls"], enum.Flag):
            return {"type": "integer"}  # Its members combine.
        return result | {"x-names": [member.name for member in schema["members"]]}

    def decimal_schema(self, schema: Any) -> JsonSchemaValue:
        return {"type": "string", "format": "decimal"} | _bounds(schema)

    def date_schema(self, schema: Any) -> JsonSchemaValue:
        return self._temporal(schema, "date")

    def time_schema(self, schema: Any) -> JsonSchemaValue:
        return self._temporal(schema, "time")

    def datetime_schema(self, schema: Any) -> JsonSchemaValue:
        is_naive = schema.get("tz_constraint") == "naive"
        return self._temporal(schema, "local-date-time" if is_naive else "date-time")

    def timedelta_schema(self, schema: Any) -> JsonSchemaValue:
        return self._temporal(schema, "duration")

    def _temporal(self, schema: Any, format: str) -> JsonSchemaValue:
        spelling = self._class_config.get("ser_json_temporal")
        if spelling is None and format == "duration":
            spelling = self._class_config.get("ser_json_timedelta")
        if self.mode == "serialization" and spelling not in (None, "iso8601"):
            return {"type": "number"}
        return {"type": "string", "format": format} | _bounds(schema)


def _bounds(schema: Any) -> Schema:
    return {name: _bound_as_json(schema[key]) for key, name in _BOUNDS.items() if key in schema}


def _bound_as_json(bound: Any) -> Any:
    if isinstance(bound, timedelta):
        return bound.total_seconds()
    if isinstance(bound, date | time):
        return bound.isoformat()
    return bound if isinstance(bound, int) else str(bound)


@dataclass(frozen=True)
class ProtoShape:
    # A built-in type, or "enum", "object", "union", "wrapper", "repeated" or "map".
    kind: str
    schema: Schema = field(default_factory=dict)
    nullable: bool = False
    # What a list, a map or a wrapper holds.
    item: "ProtoShape | None" = None
    # For a union and for each of its variants, the member that tells them apart.
    tag: str = ""
    variants: dict[str, "ProtoShape"] = field(default_factory=dict)

    @property
    def is_collection(self) -> bool:
        return self.kind in ("repeated", "map")

    @property
    def format(self) -> str:
        # A secret is written like any other string.
        format = self.schema.get("format", "") if self.kind in ("string", "bytes") else ""
        return "" if format == "password" else str(format)


class ShapeReader:
    """Reads the parts of one schema."""

    def __init__(self, schema: Schema) -> None:
        self._definitions = schema.get("$defs", {})

    def of(self, node: Any, inside: tuple[str, ...] = ()) -> ProtoShape:
        if not isinstance(node, dict):
            return ProtoShape("json")
        if (name := definition_name(node)) in inside:
            return ProtoShape("json", node)  # A list of itself, with no class to make a message of.
        inside = (*inside, name) if name else inside
        members = self._members(node)
        present = [member for member in members if member.get("type") != "null"]
        shape = self._single(present[0], inside) if len(present) == 1 else self._union(present)
        if shape is None:
            shape = ProtoShape("json", node)
        elif shape.kind == "union":
            shape = replace(shape, schema={"x-alias": self._alias_in(node)})
        return replace(shape, nullable=0 < len(present) < len(members))

    def _alias_in(self, node: Schema) -> str | None:
        """The name of the union, if a type alias gives it one."""
        options = [each for each in node.get("anyOf", [node]) if each.get("type") != "null"]
        return definition_name(options[0]) if len(options) == 1 else None

    def _members(self, node: Schema, inside: tuple[str, ...] = ()) -> list[Schema]:
        """The alternatives of a union, however it is nested, with references followed."""
        beside = {key: value for key, value in node.items() if key in LIMITS}
        if (name := definition_name(node)) is not None:
            if name in inside or name not in self._definitions:
                return [{}]
            target = self._definitions[name] | beside | {"x-class": name}
            return self._members(target, (*inside, name))
        if options := node.get("anyOf") or node.get("oneOf"):
            if tag := node.get("discriminator", {}).get("propertyName"):
                beside["x-tag"] = tag
            return [m | beside for option in options for m in self._members(option, inside)]
        choices = choices_of(node)
        if None in choices and len(choices) > 1 and "x-names" not in node:
            return [node | {"enum": [c for c in choices if c is not None]}, {"type": "null"}]
        return [node]

    def _single(self, node: Schema, inside: tuple[str, ...]) -> ProtoShape | None:
        if choices := choices_of(node):
            types = {type(choice) for choice in choices}
            if types == {str} or ("x-names" in node and types <= {str, int}):
                return ProtoShape("enum", node)
        match node.get("type"):
            case "string" if node.get("x-bytes") and node.get("format") in _BYTES_FORMATS:
                return ProtoShape("bytes", node)
            case "string":
                return ProtoShape(_STRING_FORMATS.get(node.get("format", ""), "string"), node)
            case "integer" | "number" | "boolean":
                return ProtoShape(_SCALARS[node["type"]], node)
            case "object" if "properties" in node:
                return ProtoShape("file" if node.get("x-file") else "object", node)
            case "object" if not node.get("x-ordered"):  # A protobuf map has no order.
                patterns = list(node.get("patternProperties", {}).values())
                values = patterns[0] if len(patterns) == 1 else node.get("additionalProperties")
                return self._collection("map", node, values, inside)
            case "array" if "prefixItems" not in node:
                return self._collection("repeated", node, node.get("items"), inside)
        return None

    def _collection(
        self, kind: str, node: Schema, items: Any, inside: tuple[str, ...]
    ) -> ProtoShape | None:
        item = self.of(items, inside)
        # One JSON text is easier to use than a list of them.
        return None if item.kind == "json" else ProtoShape(kind, node, item=item)

    def _union(self, members: list[Schema]) -> ProtoShape | None:
        if not members:
            return None
        if all(_strings(member) for member in members):
            values = dict.fromkeys(value for member in members for value in _strings(member))
            return ProtoShape("enum", {"enum": list(values)})
        if not all("properties" in member for member in members):
            return None
        for tag in [*filter(None, [members[0].get("x-tag")]), *sorted(members[0]["properties"])]:
            if variants := self._variants(members, tag):
                return ProtoShape("union", tag=tag, variants=variants)
        return None

    def _variants(self, members: list[Schema], tag: str) -> dict[str, ProtoShape]:
        """Empty unless each member has strings of its own for the tag."""
        variants: dict[str, ProtoShape] = {}
        for member in members:
            options = self._members(member["properties"].get(tag, {}))
            values = _strings(options[0]) if len(options) == 1 else []
            if not values or not variants.keys().isdisjoint(values):
                return {}
            variants |= dict.fromkeys(values, ProtoShape("object", member, tag=tag))
        return variants

    def normalised(self, node: Any, with_limits: bool, inside: tuple[str, ...] = ()) -> Schema:
        """What a schema allows, without its wording, its order or the names of its classes."""
        if not isinstance(node, dict):
            return {}
        options = []
        for member in self._members(node):
            if (name := member.get("x-class", definition_name(node))) in inside:
                options.append({"recursive": True})
            else:
                options.append(
                    self._normalised(member, with_limits, (*inside, *filter(None, [name])))
                )
        return options[0] if len(options) == 1 else {"anyOf": sorted(options, key=json.dumps)}

    def _normalised(self, node: Schema, with_limits: bool, inside: tuple[str, ...]) -> Schema:
        def inner(child: Any) -> Schema:
            return self.normalised(child, with_limits, inside)

        result: Schema = {key: node[key] for key in ("type", "format") if key in node}
        if choices := choices_of(node):
            result["enum"] = sorted(choices, key=json.dumps)
        if "properties" in node:
            result["properties"] = {k: inner(v) for k, v in sorted(node["properties"].items())}
            result["required"] = sorted(node.get("required", ()))
        if "prefixItems" in node:
            result["prefixItems"] = [inner(item) for item in node["prefixItems"]]
        patterned = next(iter(node.get("patternProperties", {}).values()), None)
        if rest := node.get("items") or patterned or node.get("additionalProperties"):
            result["items"] = inner(rest)
        return result | (self.limits(node) if with_limits else {})

    def limits(self, node: Schema) -> Schema:
        limits = limits_of(node)
        if keys := node.get("propertyNames"):
            limits["propertyNames"] = self.normalised(keys, with_limits=True)
        return limits


def choices_of(node: Schema) -> list[Any]:
    return [node["const"]] if "const" in node else list(node.get("enum", ()))


def _strings(node: Schema) -> list[str]:
    choices = choices_of(node)
    return choices if all(isinstance(choice, str) for choice in choices) else []
