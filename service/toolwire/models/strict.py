"""Says whether OpenAI's strict mode can enforce a schema just as it is.

Strict mode wants every field required and every object closed. Rewriting a schema to suit it
would take defaults and dicts away from the model, so no schema is rewritten.
"""

from collections.abc import Mapping
from typing import Any

_KEYWORDS = {"type", "description", "title", "enum", "const", "anyOf", "items"}
_KEYWORDS |= {"properties", "required", "additionalProperties"}
# Well inside the provider's own limits.
_MAX_DEPTH = 5
_MAX_NAMES = 100


def suits_strict_mode(schema: Mapping[str, Any]) -> bool:
    names, pending = 0, [(schema, 1)]
    while pending:
        node, depth = pending.pop()
        if depth > _MAX_DEPTH or not _suits(node):
            return False
        fields = node.get("properties", {})
        names += len(fields) + len(node.get("enum", ()))
        inner = [*fields.values(), *node.get("anyOf", ())]
        inner += [node["items"]] if "items" in node else []
        pending += [(child, depth + 1) for child in inner]
    return names <= _MAX_NAMES


def _suits(node: object) -> bool:
    if not isinstance(node, Mapping) or not _KEYWORDS.issuperset(node):
        return False
    if node.get("type") == "object":
        fields = set(node.get("properties", ()))
        is_closed = node.get("additionalProperties") is False
        return is_closed and bool(fields) and fields == set(node.get("required", ()))
    return isinstance(node.get("type"), str) or "anyOf" in node
