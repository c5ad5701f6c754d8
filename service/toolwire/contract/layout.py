"""Names and numbers the types of one request or response, keeping what the lock holds.

The schema and the lock are walked side by side. A type is known by the field that leads to it and
never by its class's name, which only suggests a name the first time.
"""

import itertools
import json
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from toolwire.contract import names
from toolwire.contract.forms import Form, Forms, choices_of
from toolwire.contract.model import (
    PROTOBUF_TYPES,
    Enum,
    EnumValue,
    Field,
    Label,
    Message,
    Role,
    Root,
)
from toolwire.contract.names import Namespace, candidates
from toolwire.schema.shapes import Schema

# The default of a field that has none, or whose default comes from a function.
_UNKNOWN: Any = object()

_FORMAT_NOTES = {
    "date": "A date, as YYYY-MM-DD.",
    "time": "A time of day, as HH:MM:SS.",
    "local-date-time": "A date and time with no zone, as YYYY-MM-DDTHH:MM:SS.",
    "decimal": "A decimal number, such as 12.50.",
    "uuid": "A UUID.",
    "utf8": "Must be valid UTF-8.",
}
_LONGEST_DEFAULT = 60
# These have no presence unless they are marked `optional`.
_NO_PRESENCE = ("string", "int64", "double", "bool", "bytes", "json", "enum")
_WRAPPER_SUFFIXES = {"repeated": "List", "map": "Map"}


@dataclass(frozen=True)
class Slot:
    """A field that a form needs, before it has a name and a number."""

    key: str
    # What the field, and any type that has no class, are named after.
    title: str
    form: Form
    role: Role = ""
    required: bool = False
    default: Any = _UNKNOWN
    description: str = ""

    @property
    def empty_means_unset(self) -> bool:
        """Whether an input's list or map can do without presence."""
        return self.required or self.default in ([], {})

    @property
    def needs_null_flag(self) -> bool:
        return self.default is not None


def _slots_of(form: Form, forms: Forms, title: str) -> list[Slot]:
    if form.kind == "union":
        return [Slot(value, value, variant) for value, variant in form.variants.items()]
    if form.item:
        return [Slot("", title, form.item, "whole", required=True)]
    required = form.schema.get("required", ())
    slots = []
    for key, node in form.schema["properties"].items():
        if key != form.tag or not form.tag:
            slot = Slot(key, key, forms.of(node), required=key in required)
            default, description = node.get("default", _UNKNOWN), node.get("description", "")
            slots.append(replace(slot, default=default, description=description))
    if rest := form.schema.get("additionalProperties"):
        others = Form("json", {"type": "object", "additionalProperties": rest})
        description = "The members that have no field of their own, as one object."
        slots.append(Slot("", "extra", others, "extra", description=description))
    return slots


def _comment_on(slot: Slot, value: Form, enum: Enum | None, is_input: bool) -> str:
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
        elif slot.default is not _UNKNOWN and slot.default not in (None, [], {}):
            named = (v.name for v in (enum.values if enum else ()) if v.value == slot.default)
            shown = next(named, None) or json.dumps(slot.default, ensure_ascii=False)
            notes += [f"Default: {shown}."] if len(shown) <= _LONGEST_DEFAULT else []
    return "\n".join(filter(None, [slot.description, " ".join(notes)]))


def lay_out(schema: Schema, name: str, locked: Root | None, *, is_input: bool) -> Root:
    return _Layout(schema, name, locked or Root(fields=[]), is_input).root


class _Layout:
    def __init__(self, schema: Schema, name: str, locked: Root, is_input: bool) -> None:
        self._forms = Forms(schema)
        self._locked = locked
        self._is_input = is_input
        entries = [names.entry_name(f.name) for f in locked.all_fields() if f.label == "map"]
        self._type_names = Namespace([name, *names.RESERVED_TYPES, *entries])
        for type_name in (*locked.messages, *locked.enums):
            self._type_names.add(type_name, ["OrBuilder"])
        self._value_names = Namespace(v.name for e in locked.enums.values() for v in e.values)
        # For each class, the names of its types by the locked type that each one continues.
        self._made: dict[Hashable, dict[str | None, str]] = {}
        # New fields wait for the locked ones, so that they cannot take a name or a type from them.
        self._waiting: deque[Callable[[], None]] = deque()

        form = self._forms.of(schema)
        if form.kind != "object":
            form = Form("wrapper", item=form)
        self.root = Root(kind="wrapper" if form.item else "object", fields=[])
        self.root.comment = form.schema.get("description", "")
        self._fill(self.root, form, "value" if is_input else "result", locked)
        while self._waiting:
            self._waiting.popleft()()
        self.root.messages = dict(sorted(self.root.messages.items()))
        self.root.enums = dict(sorted(self.root.enums.items()))

    def _fill(self, message: Message, form: Form, title: str, locked: Message) -> None:
        before = {field.identity: field for field in locked.fields}
        kept, new = [], []
        for slot in self._slots(form, title, locked):
            old = before.get((slot.role, slot.key))
            if old and self._fits(slot, old):
                kept.append((old, slot))
            else:
                new.append(slot)
        for old, slot in sorted(kept, key=lambda pair: pair[0].number):
            message.fields.append(self._field(slot, old.number, old.name, old))
        numbers, message.reserved = _renumber(locked.fields, message.fields, locked.reserved)
        taken = Namespace(names.RESERVED_FIELDS)
        if message.kind == "union":
            taken.add(names.snake(message.tag), ["_case"])
        for old, _ in kept:
            taken.add(old.name, names.java_suffixes(self._locked.kind_of(old)))

        def add(slot: Slot) -> None:
            name = self._field_name(slot, taken, is_root=message is self.root)
            message.fields.append(self._field(slot, next(numbers), name, None))

        self._waiting.extend(partial(add, slot) for slot in new)

    def _slots(self, form: Form, title: str, locked: Message) -> Iterator[Slot]:
        flagged = {field.key for field in locked.fields if field.role == "null"}
        for slot in _slots_of(form, self._forms, title):
            yield slot
            can_flag = slot.role == "" and slot.form.nullable and slot.form.kind != "json"
            if self._is_input and can_flag and (slot.needs_null_flag or slot.key in flagged):
                description = f"Set this, and leave {names.snake(slot.key)} unset, to send null."
                title = f"{slot.key}_is_null"
                yield Slot(slot.key, title, Form("bool"), "null", description=description)

    def _shape(self, slot: Slot, old: Field | None) -> tuple[Label, Form]:
        """The field's label, and the form of one value. Presence that a caller has, it keeps."""
        form = slot.form
        was_wrapped = old is not None and self._locked.kind_of(old) == "wrapper"
        if form.item and form.is_collection:
            is_bare = slot.empty_means_unset if self._is_input else slot.required
            if form.nullable or not is_bare or (old and was_wrapped and not old.is_collection):
                return "", Form("wrapper", item=replace(form, nullable=False))
            wraps = form.item.is_collection or form.item.nullable or was_wrapped
            label: Label = "map" if form.kind == "map" else "repeated"
            return label, Form("wrapper", item=form.item) if wraps else form.item
        can_be_unset = self._is_input or form.nullable or not slot.required
        if form.kind in _NO_PRESENCE and slot.role != "null":
            return "optional" if can_be_unset or (old and old.label == "optional") else "", form
        return "", form

    def _fits(self, slot: Slot, old: Field) -> bool:
        """Whether the old field's number can stay. If not, an old caller would be misread."""
        label, form = self._shape(slot, old)
        if label != old.label and (old.is_collection or label in ("repeated", "map")):
            return False
        if form.kind != self._locked.kind_of(old):
            return False
        return form.kind != "union" or form.tag == self._locked.messages[old.type].tag

    def _field_name(self, slot: Slot, taken: Namespace, *, is_root: bool) -> str:
        label, form = self._shape(slot, None)
        name = names.snake(slot.title)
        if slot.role == "whole" and not is_root:
            name = "values" if label in ("repeated", "map") else "value"
        if form.kind == "json" and not name.endswith("_json"):
            name += "_json"
        options = candidates(name, "_")
        if label == "map":
            options = (n for n in options if not self._is_type(names.entry_name(n)))
        name = taken.claim(options, names.java_suffixes(form.kind))
        if label == "map":
            self._type_names.add(names.entry_name(name))
        return name

    def _is_type(self, name: str) -> bool:
        return any(name in r.messages or name in r.enums for r in (self.root, self._locked))

    def _field(self, slot: Slot, number: int, name: str, old: Field | None) -> Field:
        label, form = self._shape(slot, old)
        field = Field(
            number=number,
            name=name,
            key=slot.key,
            role=slot.role,
            label=label,
            type=self._type(form, slot.title, old.type if old else None),
            format=form.format,
            required=slot.required,
            nullable=slot.form.nullable,
        )
        field.comment = _comment_on(slot, form, self.root.enums.get(field.type), self._is_input)
        if form.kind == "json":
            field.json_schema = self._forms.essence(form.schema, with_limits=self._is_input)
        elif self._is_input and form.kind in PROTOBUF_TYPES:
            choices = choices_of(form.schema)
            field.limits = self._forms.limits(form.schema)
            field.limits |= {"enum": sorted(choices)} if choices else {}
        if self._is_input and field.is_collection:
            field.collection_limits = self._forms.limits(slot.form.schema)
        return field

    def _type(self, form: Form, title: str, old: str | None) -> str:
        if form.kind in PROTOBUF_TYPES:
            return form.kind
        # Only the fields of one class share a type: any other could part ways at the next edit.
        cls = form.schema.get("x-class")
        made = self._made.setdefault((cls, form.tag), {}) if cls else {}
        if old in made or (made and old is None):
            return made.get(old) or next(iter(made.values()))
        if old and old not in self.root.messages and old not in self.root.enums:
            name = old
        else:
            name = self._type_names.claim(candidates(_type_name(form, title), ""), ["OrBuilder"])
        made[old] = name
        comment = form.schema.get("description", "") if cls else ""
        if form.kind == "enum":
            self.root.enums[name] = self._enum(name, form, old)
            self.root.enums[name].comment = comment
        else:
            tag = form.tag if form.kind == "union" else ""
            parts: Schema = {"kind": form.kind, "tag": tag, "fields": [], "comment": comment}
            message = self.root.messages[name] = Message.model_validate(parts)
            inner = f"{title}_item" if form.item and not form.item.is_collection else title
            self._fill(message, form, inner, self._locked.messages[old] if old else _NOTHING)
        return name

    def _enum(self, name: str, form: Form, old: str | None) -> Enum:
        locked = self._locked.enums[old] if old else Enum(values=[])
        choices = choices_of(form.schema)
        members = dict(zip(choices, form.schema.get("x-names", choices), strict=True))

        def value_name(value: str | int) -> str:
            words = (isinstance(value, str) and names.words(value)) or names.words(members[value])
            if not words or words[-1].endswith("unspecified"):
                words.append("value")
            spelt = "_".join([names.snake(name), *words]).upper()
            return self._value_names.claim(candidates(spelt, "_"))

        values = [
            value if name == old else value.model_copy(update={"name": value_name(value.value)})
            for value in locked.values
            if value.value in members
        ]
        numbers, reserved = _renumber(locked.values, values, locked.reserved)
        kept = {value.value for value in values}
        for value in members:
            if value not in kept:
                values.append(EnumValue(number=next(numbers), name=value_name(value), value=value))
        return Enum(values=values, reserved=reserved)


_NOTHING = Message(fields=[])


def _renumber(
    before: Sequence[Field | EnumValue], kept: Sequence[Field | EnumValue], reserved: list[int]
) -> tuple[Iterator[int], list[int]]:
    """The numbers that were never used, and those that may not be used again."""
    used = {part.number for part in before}.union(reserved)
    dropped = used.difference(part.number for part in kept)
    return itertools.count(max(used, default=0) + 1), sorted(dropped)


def _type_name(form: Form, title: str) -> str:
    if form.item:
        return names.pascal(title) + _WRAPPER_SUFFIXES.get(form.item.kind, "Value")
    return names.pascal(form.schema.get("title", title) if "x-class" in form.schema else title)
