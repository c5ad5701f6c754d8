"""Names and numbers the types of requests and responses, keeping what the lock holds.

The schema and the lock are walked side by side. A type is known by the field that leads to it and
never by its class's name, which only suggests a name the first time.
"""

import itertools
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from toolwire.contract import names
from toolwire.contract.derive.fields import UNKNOWN, Slot, comment_on, slots_of
from toolwire.contract.derive.shapes import Form, Forms, choices_of, contract_schema
from toolwire.contract.model import (
    PROTOBUF_TYPES,
    AgentTool,
    Body,
    Enum,
    EnumValue,
    Field,
    Label,
    Message,
    Root,
    Side,
    Types,
)
from toolwire.contract.names import Namespace, candidates
from toolwire.schema.codecs import Codec

# These have no presence unless they are marked `optional`.
_NO_PRESENCE = ("string", "int64", "double", "bool", "bytes", "json", "enum")
_WRAPPER_SUFFIXES = {"repeated": "List", "map": "Map"}
_NOTHING = Message(fields=[])


@dataclass(frozen=True)
class Wanted:
    """A body that is to be laid out."""

    codec: Codec
    side: Side
    locked: Body | None


def lay_out(name: str, wanted: Wanted) -> Root:
    schema, root = contract_schema(wanted.codec), Root(fields=[])
    locked = wanted.locked if isinstance(wanted.locked, Root) else Root(fields=[])
    layout = Layout(Forms(schema), locked, root)
    layout.scopes[""] = Scope.within("", locked, [name, *names.RESERVED_TYPES], locked.all_fields())
    holder = body_slot(layout.forms.of(schema), wanted.side)
    form = replace(holder.form, kind="wrapper" if holder.form.item else "object")
    layout.fill(root, "", form, holder, locked)
    layout.finish()
    return root


def body_slot(form: Form, side: Side) -> Slot:
    """Stands for the field that would lead to a body."""
    if form.kind not in ("object", "file") or form.nullable:
        form = Form("wrapper", item=form)
    title = "value" if side == "input" else "result"
    return Slot(key="", title=title, form=form, in_request=side == "input", is_body=True)


@dataclass
class Scope:
    """The names that are taken within a message, or the package."""

    types: Namespace
    values: Namespace

    @classmethod
    def within(
        cls, owner: str, locked: Types, taken: Iterable[str], fields: Iterable[Field]
    ) -> "Scope":
        entries = [names.entry_name(field.name) for field in fields if field.label == "map"]
        scope = cls(Namespace([*taken, *entries]), Namespace())
        for name in (*locked.messages, *locked.enums):
            if name.rpartition(".")[0] == owner:
                scope.types.add(_own_name(name), ["OrBuilder"])
                for value in locked.enums[name].values if name in locked.enums else ():
                    scope.values.add(value.name)
        return scope


class Layout:
    """Fills one table of types. An `owner` is the type that others are nested in, if any."""

    def __init__(self, forms: Forms, locked: Types, types: Types) -> None:
        self.forms = forms
        self.scopes: dict[str, Scope] = {}
        self._locked = locked
        self._types = types
        # For each class, the names of its types by the locked type that each one continues.
        self._made: dict[Hashable, dict[str | None, str]] = {}
        # New fields wait for the locked ones, so that they cannot take a name or a type from them.
        self._waiting: deque[Callable[[], None]] = deque()
        # What gives each message another field.
        self._adders: dict[str, Callable[[Slot], None]] = {}

    def finish(self) -> None:
        while self._waiting:
            self._waiting.popleft()()
        self._types.messages = dict(sorted(self._types.messages.items()))
        self._types.enums = dict(sorted(self._types.enums.items()))

    def fill(self, message: Message, name: str, form: Form, holder: Slot, locked: Message) -> None:
        vars(message).update(kind=form.kind, tag=form.tag if form.kind == "union" else "")
        _describe(message, form, holder)
        owner, before = self._owner_for(name), {field.identity: field for field in locked.fields}
        kept, new = [], []
        for slot in self._with_null_flags(self._slots(name, form, holder, locked), locked):
            old = before.get((slot.role, slot.key))
            if old and self._fits(slot, old):
                kept.append((old, slot))
            else:
                new.append(slot)
            if slot.is_input and slot.default is not UNKNOWN and slot.default is not None:
                message.defaults[slot.key] = slot.default
        for old, slot in sorted(kept, key=lambda pair: pair[0].number):
            message.fields.append(self._field(slot, owner, old.number, old.name, old))
        numbers, message.reserved = renumber(locked.fields, message.fields, locked.reserved)
        taken = Namespace(names.RESERVED_FIELDS)
        if message.kind == "union":
            taken.add(names.snake(message.tag), ["_case"])
        for old, _ in kept:
            taken.add(old.name, names.java_suffixes(self._locked.kind_of(old.type)))

        def add(slot: Slot) -> None:
            spelt = self._field_name(slot, owner, taken, in_body=holder.is_body)
            message.fields.append(self._field(slot, owner, next(numbers), spelt, None))

        self._adders[name] = add
        self._waiting.extend(partial(add, slot) for slot in new)

    def _slots(self, name: str, form: Form, holder: Slot, locked: Message) -> list[Slot]:
        return [slot for slot in slots_of(form, self.forms, holder) if not slot.is_tag_of(form)]

    def _with_null_flags(self, slots: list[Slot], locked: Message) -> Iterator[Slot]:
        flagged = {field.key for field in locked.fields if field.role == "null"}
        for slot in slots:
            yield slot
            can_flag = slot.role == "" and slot.form.nullable and slot.form.kind != "json"
            if slot.in_request and can_flag and (slot.needs_null_flag or slot.key in flagged):
                yield Slot(
                    key=slot.key,
                    title=f"{slot.key}_is_null",
                    form=Form("bool"),
                    in_request=True,
                    role="null",
                    description=f"Set this, and leave {names.snake(slot.key)} unset, to send null.",
                )

    def _shape(self, slot: Slot, old: Field | None) -> tuple[Label, Form]:
        """The field's label, and the form of one value. Presence that a caller has, it keeps."""
        was = self._locked.kind_of(old.type) if old else None
        form = slot.form
        if form.item and form.is_collection:
            is_bare = slot.empty_means_unset if slot.in_request else slot.required
            if form.nullable or not is_bare or (old and was == "wrapper" and not old.is_collection):
                return "", Form("wrapper", item=replace(form, nullable=False))
            wraps = form.item.is_collection or form.item.nullable or was == "wrapper"
            label: Label = "map" if form.kind == "map" else "repeated"
            return label, Form("wrapper", item=form.item) if wraps else in_place_of(form.item, was)
        can_be_unset = slot.in_request or form.nullable or not slot.required
        if form.kind in _NO_PRESENCE and slot.role != "null":
            return "optional" if can_be_unset or (old and old.label == "optional") else "", form
        return "", in_place_of(form, was)

    def _fits(self, slot: Slot, old: Field) -> bool:
        """Whether the old field's number can stay. If not, an old caller would be misread."""
        label, form = self._shape(slot, old)
        if label != old.label and (old.is_collection or label in ("repeated", "map")):
            return False
        if form.kind != self._locked.kind_of(old.type):
            return False
        return form.kind != "union" or form.tag == self._locked.messages[old.type].tag

    def _field_name(self, slot: Slot, owner: str, taken: Namespace, *, in_body: bool) -> str:
        label, form = self._shape(slot, None)
        name = names.snake(slot.title)
        if slot.role == "whole" and not in_body:
            name = "values" if label in ("repeated", "map") else "value"
        if form.kind == "json" and not name.endswith("_json"):
            name += "_json"
        options = candidates(name, separator="_")
        if label == "map":
            options = (n for n in options if not self._is_type(_in(owner, names.entry_name(n))))
        name = taken.claim(options, names.java_suffixes(form.kind))
        if label == "map":
            self._scope(owner).types.add(names.entry_name(name))
        return name

    def _is_type(self, name: str) -> bool:
        return any(name in t.messages or name in t.enums for t in (self._types, self._locked))

    def _field(self, slot: Slot, owner: str, number: int, name: str, old: Field | None) -> Field:
        label, form = self._shape(slot, old)
        field = Field(
            number=number,
            name=name,
            key=slot.key,
            role=slot.role,
            label=label,
            type=self._type(form, slot, owner, old.type if old else None),
            format=form.format,
            required=slot.required,
            nullable=slot.form.nullable,
            only=slot.only,
            is_input=slot.is_input,
            deprecated=slot.deprecated,
        )
        field.comment = comment_on(slot, form, self._types.enums.get(field.type))
        if form.kind == "json":
            field.json_schema = self.forms.essence(form.schema, with_limits=slot.is_input)
        elif slot.is_input and form.kind in PROTOBUF_TYPES:
            choices = choices_of(form.schema)
            field.limits = self.forms.limits(form.schema)
            field.limits |= {"enum": sorted(choices)} if choices else {}
        if slot.is_input and field.is_collection:
            field.collection_limits = self.forms.limits(slot.form.schema)
        if twin := slot.output:
            sent: dict[Any, Any] = {"required": twin.required}
            if form.kind == "json":
                sent["json_schema"] = self.forms.essence(twin.form.schema, with_limits=False)
            field.as_output = {key: fact for key, fact in sent.items() if fact != vars(field)[key]}
        return field

    def _type(self, form: Form, holder: Slot, owner: str, old: str | None) -> str:
        if form.kind in PROTOBUF_TYPES:
            return form.kind
        # Only the fields of one class share a type: any other could part ways at the next edit.
        made = self._made.setdefault(cls, {}) if (cls := self._class_of(form)) else {}
        if old in made or (made and old is None):
            return made.get(old) or next(iter(made.values()))
        is_free = old not in self._types.messages and old not in self._types.enums
        if old and is_free and self._may_continue(old, form):
            made[old] = old
        else:
            made[old] = self._new_name(form, holder, owner)
        name = made[old]
        if form.kind == "enum":
            self._types.enums[name] = self._enum(name, form, old)
            _describe(self._types.enums[name], form, holder)
        else:
            if form.item and not form.item.is_collection and not holder.is_body:
                holder = replace(holder, title=f"{holder.title}_item")
            message = self._types.messages[name] = Message(fields=[])
            self.fill(message, name, form, holder, self._locked.messages[old] if old else _NOTHING)
        return name

    def _enum(self, name: str, form: Form, old: str | None) -> Enum:
        locked = self._locked.enums[old] if old else Enum(values=[])
        choices = choices_of(form.schema)
        members = dict(zip(choices, form.schema.get("x-names", choices), strict=True))
        taken = self._scope(name.rpartition(".")[0]).values

        def value_name(value: str | int) -> str:
            words = (isinstance(value, str) and names.words(value)) or names.words(members[value])
            if not words or words[-1].endswith("unspecified"):
                words.append("value")
            spelt = "_".join([names.snake(_own_name(name)), *words]).upper()
            return taken.claim(candidates(spelt, separator="_"))

        values = [
            value if name == old else value.model_copy(update={"name": value_name(value.value)})
            for value in locked.values
            if value.value in members
        ]
        numbers, reserved = renumber(locked.values, values, locked.reserved)
        kept = {value.value for value in values}
        for value in members:
            if value not in kept:
                values.append(EnumValue(number=next(numbers), name=value_name(value), value=value))
        return Enum(values=values, reserved=reserved)

    # With shared types, these differ.

    def _class_of(self, form: Form) -> Hashable:
        return (cls := form.schema.get("x-class")) and (cls, form.tag)

    def _may_continue(self, old: str, form: Form) -> bool:
        return True

    def _owner_for(self, message: str) -> str:
        return ""

    def _scope(self, owner: str) -> Scope:
        return self.scopes[owner]

    def _new_name(self, form: Form, holder: Slot, owner: str) -> str:
        title = form.schema.get("title", holder.title) if "x-class" in form.schema else holder.title
        suffix = _WRAPPER_SUFFIXES.get(form.item.kind, "Value") if form.item else ""
        options = candidates(names.pascal(title) + suffix)
        return _in(owner, self._scope(owner).types.claim(options, ["OrBuilder"]))


def in_place_of(form: Form, locked_kind: str | None) -> Form:
    """A `File` that replaces a class of the app's own keeps that class's message."""
    return replace(form, kind="object") if (form.kind, locked_kind) == ("file", "object") else form


def renumber(
    before: Sequence[Field | EnumValue | AgentTool],
    kept: Sequence[Field | EnumValue | AgentTool],
    reserved: list[int],
    first: int = 1,
) -> tuple[Iterator[int], list[int]]:
    """The numbers that were never used, and those that may not be used again."""
    used = {part.number for part in before}.union(reserved)
    dropped = used.difference(part.number for part in kept)
    return itertools.count(max(used, default=first - 1) + 1), sorted(dropped)


def _describe(declared: Message | Enum, form: Form, holder: Slot) -> None:
    """What is said of a type that has no class is said of its field."""
    if holder.is_body or "x-class" in form.schema:
        declared.comment = form.schema.get("description", "")
        declared.deprecated = form.schema.get("deprecated") is True


def _in(owner: str, name: str) -> str:
    return f"{owner}.{name}" if owner else name


def _own_name(name: str) -> str:
    return name.rpartition(".")[2]
