"""The fields that a form needs, before they have names and numbers, and their comments."""

import json
from dataclasses import dataclass
from typing import Any

from toolwire.contract.derive.shapes import Form, Forms
from toolwire.contract.model import Enum, Role, Side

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


@dataclass(frozen=True, kw_only=True)
class Slot:
    key: str
    # What the field, and any type that has no class, are named after.
    title: str
    form: Form
    # Whether it has a request's presence, as every field of a shared class does.
    in_request: bool
    role: Role = ""
    required: bool = False
    default: Any = UNKNOWN
    description: str = ""
    deprecated: bool = False
    # In a shared class: the one side that has it, and its twin in the class's output form.
    only: Side | None = None
    output: "Slot | None" = None
    # No field leads to a request or a response, so this stands for one.
    is_body: bool = False

    def is_tag_of(self, form: Form) -> bool:
        return bool(form.tag) and form.kind == "object" and (self.role, self.key) == ("", form.tag)

    @property
    def is_input(self) -> bool:
        return self.in_request and self.only != "output"

    @property
    def empty_means_unset(self) -> bool:
        """Whether a request's list or map can do without presence."""
        return self.required or self.default in ([], {})

    @property
    def needs_null_flag(self) -> bool:
        return self.is_input and self.default is not None


def slots_of(form: Form, forms: Forms, holder: Slot) -> list[Slot]:
    """`holder` is the field that leads to the form. A variant's tag is among the result."""

    def slot(key: str, title: str, form: Form, **facts: Any) -> Slot:
        facts |= {"in_request": holder.in_request, "only": holder.only}
        return Slot(key=key, title=title, form=form, **facts)

    if form.kind == "union":
        return [slot(value, value, variant) for value, variant in form.variants.items()]
    if form.item:
        return [slot("", holder.title, form.item, role="whole", required=True)]
    slots = [
        slot(
            key,
            key,
            forms.of(node),
            required=key in form.schema.get("required", ()),
            default=node.get("default", UNKNOWN),
            description=node.get("description", ""),
            deprecated=node.get("deprecated") is True,
        )
        for key, node in form.schema["properties"].items()
    ]
    if rest := form.schema.get("additionalProperties"):
        others = Form("json", {"type": "object", "additionalProperties": rest})
        description = "The members that have no field of their own, as one object."
        slots.append(slot("", "extra", others, role="extra", description=description))
    return slots


def comment_on(slot: Slot, value: Form, enum: Enum | None) -> str:
    """`value` is the form of one value of the field, and `enum` its type if it is one."""
    notes = []
    if value.kind == "json":
        notes.append("JSON text: this type has no faithful protobuf form.")
    elif note := _FORMAT_NOTES.get(value.format):
        notes.append(note)
    keys = slot.form.schema.get("propertyNames", {})
    if slot.form.kind == "map" and keys.get("type") == "integer":
        notes.append("The keys are integers.")
    if slot.form.nullable and (not slot.is_input or slot.role == "whole"):
        notes.append("Unset means null.")
    elif slot.is_input and slot.role == "":
        if slot.required and not (slot.form.is_collection and not slot.form.nullable):
            notes.append("Required in a request." if slot.output else "Required.")
        elif slot.default is not UNKNOWN and slot.default not in (None, [], {}):
            named = (v.name for v in (enum.values if enum else ()) if v.value == slot.default)
            shown = next(named, None) or json.dumps(slot.default, ensure_ascii=False)
            notes += [f"Default: {shown}."] if len(shown) <= _LONGEST_DEFAULT else []
    return "\n".join(filter(None, [slot.description, " ".join(notes)]))
