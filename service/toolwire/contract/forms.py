"""Decides which protobuf form each part of a JSON Schema takes."""

import json
from dataclasses import dataclass, field, replace
from typing import Any

from toolwire.contract.constraints import LIMITS, limits_of
from toolwire.schema.json_schema import Schema, definition_name

_SCALARS = {"string": "string", "integer": "int64", "number": "double", "boolean": "bool"}
_STRING_FORMATS = {"date-time": "timestamp", "duration": "duration"}
_BYTES_FORMATS = ("utf8", "base64", "base64url", "hex")


@dataclass(frozen=True)
class Form:
    # A built-in type, or "enum", "object", "union", "wrapper", "repeated" or "map".
    kind: str
    schema: Schema = field(default_factory=dict)
    nullable: bool = False
    # What a list, a map or a wrapper holds.
    item: "Form | None" = None
    # For a union and for each of its variants, the member that tells them apart.
    tag: str = ""
    variants: dict[str, "Form"] = field(default_factory=dict)

    @property
    def is_collection(self) -> bool:
        return self.kind in ("repeated", "map")

    @property
    def format(self) -> str:
        # A secret is written like any other string.
        format = self.schema.get("format", "") if self.kind in ("string", "bytes") else ""
        return "" if format == "password" else str(format)


class Forms:
    """Reads the parts of one schema."""

    def __init__(self, schema: Schema) -> None:
        self._definitions = schema.get("$defs", {})

    def of(self, node: Any, inside: tuple[str, ...] = ()) -> Form:
        if not isinstance(node, dict):
            return Form("json")
        if (name := definition_name(node)) in inside:
            return Form("json", node)  # A list of itself, with no class to make a message of.
        inside = (*inside, name) if name else inside
        members = self._members(node)
        present = [member for member in members if member.get("type") != "null"]
        form = self._single(present[0], inside) if len(present) == 1 else self._union(present)
        if form is None:
            form = Form("json", node)
        return replace(form, nullable=0 < len(present) < len(members))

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

    def _single(self, node: Schema, inside: tuple[str, ...]) -> Form | None:
        if choices := choices_of(node):
            types = {type(choice) for choice in choices}
            if types == {str} or ("x-names" in node and types <= {str, int}):
                return Form("enum", node)
        match node.get("type"):
            case "string" if node.get("x-bytes") and node.get("format") in _BYTES_FORMATS:
                return Form("bytes", node)
            case "string":
                return Form(_STRING_FORMATS.get(node.get("format", ""), "string"), node)
            case "integer" | "number" | "boolean":
                return Form(_SCALARS[node["type"]], node)
            case "object" if "properties" in node:
                return Form("object", node)
            case "object":
                patterns = list(node.get("patternProperties", {}).values())
                values = patterns[0] if len(patterns) == 1 else node.get("additionalProperties")
                return self._collection("map", node, values, inside)
            case "array" if "prefixItems" not in node:
                return self._collection("repeated", node, node.get("items"), inside)
        return None

    def _collection(
        self, kind: str, node: Schema, items: Any, inside: tuple[str, ...]
    ) -> Form | None:
        item = self.of(items, inside)
        # One JSON text is easier to use than a list of them.
        return None if item.kind == "json" else Form(kind, node, item=item)

    def _union(self, members: list[Schema]) -> Form | None:
        if not members:
            return None
        if all(_strings(member) for member in members):
            values = dict.fromkeys(value for member in members for value in _strings(member))
            return Form("enum", {"enum": list(values)})
        if not all("properties" in member for member in members):
            return None
        for tag in [*filter(None, [members[0].get("x-tag")]), *sorted(members[0]["properties"])]:
            if variants := self._variants(members, tag):
                return Form("union", tag=tag, variants=variants)
        return None

    def _variants(self, members: list[Schema], tag: str) -> dict[str, Form]:
        """Empty unless each member has strings of its own for the tag."""
        variants: dict[str, Form] = {}
        for member in members:
            options = self._members(member["properties"].get(tag, {}))
            values = _strings(options[0]) if len(options) == 1 else []
            if not values or not variants.keys().isdisjoint(values):
                return {}
            variants |= dict.fromkeys(values, Form("object", member, tag=tag))
        return variants

    def essence(self, node: Any, with_limits: bool, inside: tuple[str, ...] = ()) -> Schema:
        """What a schema allows, without its wording, its order or the names of its classes."""
        if not isinstance(node, dict):
            return {}
        options = []
        for member in self._members(node):
            if (name := member.get("x-class", definition_name(node))) in inside:
                options.append({"recursive": True})
            else:
                options.append(self._essence(member, with_limits, (*inside, *filter(None, [name]))))
        return options[0] if len(options) == 1 else {"anyOf": sorted(options, key=json.dumps)}

    def _essence(self, node: Schema, with_limits: bool, inside: tuple[str, ...]) -> Schema:
        def inner(child: Any) -> Schema:
            return self.essence(child, with_limits, inside)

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
            limits["propertyNames"] = self.essence(keys, with_limits=True)
        return limits


def choices_of(node: Schema) -> list[Any]:
    return [node["const"]] if "const" in node else list(node.get("enum", ()))


def _strings(node: Schema) -> list[str]:
    choices = choices_of(node)
    return choices if all(isinstance(choice, str) for choice in choices) else []
