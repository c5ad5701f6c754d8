"""Rewrites anyone's JSON Schema in the few keywords that pydantic writes.

The binder's normalising pass and the typed contract read only those. The result allows all that the
schema does, and where it cannot say what that is, it allows anything.
"""

import re
from typing import Any

from toolwire.schema.shapes import Schema, Shapes

_NOTES = ("title", "description", "default")
_LIMITS = (
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minLength", "maxLength", "pattern", "minItems", "maxItems"),
)
# A time stays text: as a Timestamp it would be spelt anew, perhaps not as the schema's owner wants.
_FORMATS = ("date", "uuid")
_BRANCHES = ("allOf", "anyOf", "oneOf", "then", "else")
_ADDS_FIELDS = {"properties", "patternProperties", "$ref", "dependentSchemas", *_BRANCHES}


class BadSchema(ValueError):
    """Says what keeps a schema from being used."""


def simplified(schema: Schema) -> Schema:
    """Raises `BadSchema` for a reference that leads nowhere, or out of the schema."""
    from referencing import Registry  # Slow to import, and most apps never need it.
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012, specification_with

    specification = specification_with(schema.get("$schema", ""), DRAFT202012)
    root = specification.create_resource(schema)
    resolver = Registry[Any]().resolver_with_root(root)
    simplifier = _Simplifier(specification)
    try:
        _check(root, resolver)
        result = simplifier.rewrite(schema, resolver)
        result |= {"$defs": simplifier.definitions} if simplifier.definitions else {}
        Shapes(result)  # Follows every reference.
    except Unresolvable as error:
        where = error.ref.partition("?")[0]
        raise BadSchema(f"it refers to {where}, which is not within it") from None
    except re.error as error:
        raise BadSchema(f"Python cannot read the pattern {error.pattern!r}") from None
    except RecursionError:
        raise BadSchema("a part of it is defined as itself") from None
    return result


def _check(resource: Any, resolver: Any) -> None:
    resolver = resolver.in_subresource(resource)
    if isinstance(node := resource.contents, dict):
        for keyword in node.keys() & {"$ref", "$dynamicRef"}:
            resolver.lookup(node[keyword])
        for pattern in node.get("patternProperties", ()):
            re.compile(pattern)
        for inner in resource.subresources():
            _check(inner, resolver)


class _Simplifier:
    def __init__(self, specification: Any) -> None:
        self.definitions: Schema = {}
        self._specification = specification
        self._names: dict[int, str] = {}

    def rewrite(self, node: Any, resolver: Any) -> Schema:
        if not isinstance(node, dict):
            return {}
        resolver = resolver.in_subresource(self._specification.create_resource(node))
        notes = {key: node[key] for key in _NOTES if key in node}
        types = node.get("type", "object" if "properties" in node else None)
        if "properties" not in node:
            if "$ref" in node:
                return self._reference(node["$ref"], resolver) | notes
            if types is None and len(node.get("allOf", ())) == 1:
                return self.rewrite(node["allOf"][0], resolver) | notes
            if types in (None, "object") and (options := node.get("anyOf") or node.get("oneOf")):
                return {"anyOf": [self.rewrite(each, resolver) for each in options]} | notes
        if isinstance(types, list):
            return {"anyOf": [self._of_type(each, node, resolver) for each in types]} | notes
        return self._of_type(types, node, resolver) | notes

    def _reference(self, reference: str, resolver: Any) -> Schema:
        target = resolver.lookup(reference)
        if (name := self._names.get(id(target.contents))) is None:
            name = re.sub(r"\W", "", reference.rpartition("/")[2]) or "Root"
            while name in self.definitions:
                name += "_"
            # Named before it is rewritten, since it may refer to itself.
            self._names[id(target.contents)], self.definitions[name] = name, {}
            self.definitions[name] = self.rewrite(target.contents, target.resolver)
        return {"$ref": f"#/$defs/{name}"}

    def _of_type(self, kind: str | None, node: Schema, resolver: Any) -> Schema:
        if kind == "null":
            return {"type": "null"}
        result: Schema = {"type": kind} if kind else {}
        # In draft 4, an exclusive bound is a flag on the other one.
        result |= {k: node[k] for k in _LIMITS if k in node and not isinstance(node[k], bool)}
        if node.get("format") in _FORMATS:
            result["format"] = node["format"]
        choices = [node["const"]] if "const" in node else node.get("enum", [])
        texts = [each for each in choices if each is not None or kind is None]
        if kind in (None, "string") and texts and all(isinstance(each, str) for each in texts):
            result["enum"] = list(dict.fromkeys(texts))
        if kind == "array" and isinstance(node.get("items"), dict) and "prefixItems" not in node:
            result["items"] = self.rewrite(node["items"], resolver)
        return result | self._members(node, resolver) if kind == "object" else result

    def _members(self, node: Schema, resolver: Any) -> Schema:
        branches = [node.get(key, []) for key in _BRANCHES]
        nested = [each for b in branches for each in (b if isinstance(b, list) else [b])]
        if any(isinstance(each, dict) and each.keys() & _ADDS_FIELDS for each in nested):
            return {}
        if node.keys() & {"$ref", "dependentSchemas", "dependencies"}:
            return {}
        result: Schema = {}
        fields, required = node.get("properties", {}), node.get("required", [])
        rest = node.get("additionalProperties")
        if "properties" in node or rest is False:
            result["properties"] = {k: self.rewrite(v, resolver) for k, v in fields.items()}
            result["required"] = [key for key in required if key in fields]
        if "patternProperties" in node or (rest is None and set(required) - fields.keys()):
            result["additionalProperties"] = True
        elif rest is not None:
            result["additionalProperties"] = self.rewrite(rest, resolver) or rest is not False
        return result
