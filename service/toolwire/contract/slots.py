"""The fields that a form needs, before they have names and numbers."""

import json
from dataclasses import dataclass, replace
from typing import Any

from toolwire.contract.forms import Form, Forms
from toolwire.contract.model import Enum, Role

# The default of a field that has none, or whose default comes from a function.
UNKNOWN: Any = object()

_FORMAT_NOTES = {
    "date": "A date, as YYYY-MM-DD.",
    "time": "A time of day, as HH:MM:SS.",
    "local-date-time": "A date and time with no zone, as YYYY-MM-DDTHH:MM:SS.",
    "decimal": "A decimal number, such as 12.50.",
    "uuid": "A UUID.",
    "utf8": "Must be valid UTF-8.",
}
_LONGEST_DEFAULT = 60


@dataclass(frozen=True)
class Slot:
    key: str
    # What the field, and any type that has no class, are named after.
    title: str
    form: Form
    role: Role = ""
    required: bool = False
    default: Any = UNKNOWN
    description: str = ""

    @property
    def empty_means_unset(self) -> bool:
        """Whether an input's list or map can do without presence."""
        return self.required or self.default in ([], {})

    @property
    def needs_null_flag(self) -> bool:
        return self.default is not None


def slots_of(form: Form, forms: Forms, title: str) -> list[Slot]:
    if form.kind == "union":
        return [Slot(value, value, variant) for value, variant in form.variants.items()]
    if form.item:
        return [Slot("", title, form.item, "whole", required=True)]
    required = form.schema.get("required", ())
    slots = []
    for key, node in form.schema["properties"].items():
        if key != form.tag or not form.tag:
            slot = Slot(key, key, forms.of(node), required=key in required)
            default, description = node.get("default", UNKNOWN), node.get("description", "")
            slots.append(replace(slot, default=default, description=description))
    if rest := form.schema.get("additionalProperties"):
        others = Form("json", {"type": "object", "additionalProperties": rest})
        description = "The members that have no field of their own, as one object."
        slots.append(Slot("", "extra", others, "extra", description=description))
    return slots


def comment_on(slot: Slot, value: Form, enum: Enum | None, is_input: bool) -> str:
    """`value` is the form of one value of the field, and `enum` its type if it is one."""
    notes = []
    if value.kind == "json":
        notes.append("JSON text: this type has no faithful protobuf form.")
    elif note := _FORMAT_NOTES.get(value.format):
        notes.append(note)
    keys = slot.form.schema.get("propertyNames", {})
    if slot.form.kind == "map" and keys.get("type") == "integer":
        notes.append("The keys are integers.")
    if slot.form.nullable and (not is_input or slot.role == "whole"):
        notes.append("Unset means null.")
    elif is_input and slot.role == "":
        if slot.required and not (slot.form.is_collection and not slot.form.nullable):
            notes.append("Required.")
        elif slot.default is not UNKNOWN and slot.default not in (None, [], {}):
            named = (v.name for v in (enum.values if enum else ()) if v.value == slot.default)
            shown = next(named, None) or json.dumps(slot.default, ensure_ascii=False)
            notes += [f"Default: {shown}."] if len(shown) <= _LONGEST_DEFAULT else []
    return "\n".join(filter(None, [slot.description, " ".join(notes)]))
