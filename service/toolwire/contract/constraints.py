"""Compares what two schemas allow."""

import json
from collections.abc import Iterator
from decimal import Decimal, InvalidOperation
from typing import Any

from toolwire.schema.shapes import Schema

_LEAST_SIZES = ("minLength", "minItems", "minProperties")
_LOWER_BOUNDS = ("minimum", "exclusiveMinimum", *_LEAST_SIZES)
_UPPER_BOUNDS = (
    "maximum",
    "exclusiveMaximum",
    "maxLength",
    "maxItems",
    "maxProperties",
    "maxDigits",
    "maxDecimalPlaces",
)
LIMITS = (*_LOWER_BOUNDS, *_UPPER_BOUNDS, "multipleOf", "pattern", "when")
# A bound also holds where the same bound held with its end left out, and the other way about.
_COUNTERPARTS = {
    "minimum": "exclusiveMinimum",
    "maximum": "exclusiveMaximum",
    "exclusiveMinimum": "minimum",
    "exclusiveMaximum": "maximum",
}


def limits_of(node: Schema) -> Schema:
    limits = {key: node[key] for key in LIMITS if key in node}
    if patterns := node.get("patternProperties"):
        limits["keyPattern"] = "|".join(sorted(patterns))
    # Through JSON, so that they equal what the lock gives back. An infinite bound is no bound.
    as_locked = json.loads(json.dumps(limits, default=str), parse_constant=lambda _: None)
    return {key: value for key, value in as_locked.items() if value is not None}


def tightened(old: Schema, new: Schema) -> Iterator[str]:
    """Describes each of the new limits that may refuse a value which the old ones let in."""
    for key, value in new.items():
        if not _is_implied(key, value, old):
            was = json.dumps(old[key]) if key in old else "not set"
            yield f"{key} is {json.dumps(value)} and was {was}"


def _is_implied(key: str, value: Any, old: Schema) -> bool:
    if old.get(key) == value or (key in _LEAST_SIZES and value == 0):
        return True
    if key in _LOWER_BOUNDS or key in _UPPER_BOUNDS:
        return any(
            _within(key, value, k, old[k]) for k in (key, _COUNTERPARTS.get(key)) if k in old
        )
    if key not in old:
        return False
    if key == "enum":
        return all(choice in value for choice in old[key])
    if key == "multipleOf":
        return Decimal(str(old[key])) % Decimal(str(value)) == 0
    return key == "propertyNames" and allows(value, old[key])


def _within(key: str, bound: Any, old_key: Any, old_bound: Any) -> bool:
    new: Any
    old: Any
    try:
        new, old = Decimal(str(bound)), Decimal(str(old_bound))
    except InvalidOperation:
        new, old = str(bound), str(old_bound)  # Dates and times, which sort as text.
    if new == old:
        return key == old_key or not key.startswith("exclusive")
    return bool(new < old if key in _LOWER_BOUNDS else new > old)


def allows(wide: Schema, narrow: Schema, *, is_output: bool = False) -> bool:
    """Whether all that `narrow` allows fits `wide`. In doubt, no. Both are normalised.

    An output may have members that its reader does not know.
    """

    def fits(outer: Schema, inner: Schema) -> bool:
        return allows(outer, inner, is_output=is_output)

    if not wide or wide == narrow:
        return True
    if "anyOf" in narrow:
        return all(fits(wide, option) for option in narrow["anyOf"])
    if "anyOf" in wide:
        return any(fits(option, narrow) for option in wide["anyOf"])
    types = (wide.get("type"), narrow.get("type"))
    if "recursive" in wide or (types[0] not in (None, types[1]) and types != ("number", "integer")):
        return False
    structure = ("type", "properties", "required", "prefixItems", "items")
    if any(tightened(narrow, {k: v for k, v in wide.items() if k not in structure})):
        return False
    if not set(wide.get("required", ())) <= set(narrow.get("required", ())):
        return False
    if ("properties" in wide) != ("properties" in narrow) and "items" not in wide:
        return False
    known, rest = wide.get("properties", {}), wide.get("items", {} if is_output else None)
    for key, member in narrow.get("properties", {}).items():
        if (outer := known.get(key, rest)) is None or not fits(outer, member):
            return False
    positions = wide.get("prefixItems", []), narrow.get("prefixItems", [])
    if len(positions[0]) != len(positions[1]) or not all(map(fits, *positions)):
        return False
    if "properties" in narrow and "items" not in narrow:
        return True
    return fits(wide.get("items", {}), narrow.get("items", {})) and (
        rest is not None or "properties" not in wide
    )
