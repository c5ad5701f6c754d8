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
from toolwire.contract.derive.fields import UNKNOWN, FieldSpec, comment_on, field_specs_of
from toolwire.contract.derive.shapes import ProtoShape, ShapeReader, choices_of, contract_schema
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
_EMPTY_MESSAGE = Message(fields=[])


@dataclass(frozen=True)
class BodySpec:
    """A body that is to be laid out."""

    codec: Codec
    side: Side
    locked: Body | None


def lay_out(name: str, wanted: BodySpec) -> Root:
    schema, root = contract_schema(wanted.codec), Root(fields=[])
    locked = wanted.locked if isinstance(wanted.locked, Root) else Root(fields=[])
    layout = Layout(ShapeReader(schema), locked, root)
    layout.scopes[""] = NameScope.within(
        "", locked, [name, *names.RESERVED_TYPES], locked.all_fields()
    )
    parent = body_field(layout.shapes.of(schema), wanted.side)
    shape = replace(parent.shape, kind="wrapper" if parent.shape.item else "object")
    layout.fill(root, "", shape, parent, locked)
    layout.finish()
    return root


def body_field(shape: ProtoShape, side: Side) -> FieldSpec:
    """Stands for the field that would lead to a body."""
    if shape.kind not in ("object", "file") or shape.nullable:
        shape = ProtoShape("wrapper", item=shape)
    title = "value" if side == "input" else "result"
    return FieldSpec(key="", title=title, shape=shape, in_request=side == "input", is_body=True)


@dataclass
class NameScope:
    """The names that are taken within a message, or the package."""

    types: Namespace
    values: Namespace

    @classmethod
    def within(
        cls, owner: str, locked: Types, taken: Iterable[str], fields: Iterable[Field]
    ) -> "NameScope":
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

    def __init__(self, shapes: ShapeReader, locked: Types, types: Types) -> None:
        self.shapes = shapes
        self.scopes: dict[str, NameScope] = {}
        self._locked = locked
        self._types = types
        # For each class, the names of its types by the locked type that each one continues.
        self._made: dict[Hashable, dict[str | None, str]] = {}
        # New fields wait for the locked ones, so that they cannot take a name or a type from them.
        self._deferred: deque[Callable[[], None]] = deque()
        # What gives each message another field.
        self._adders: dict[str, Callable[[FieldSpec], None]] = {}

    def finish(self) -> None:
        while self._deferred:
            self._deferred.popleft()()
        self._types.messages = dict(sorted(self._types.messages.items()))
        self._types.enums = dict(sorted(self._types.enums.items()))

    def fill(
        self, message: Message, name: str, shape: ProtoShape, parent: FieldSpec, locked: Message
    ) -> None:
        vars(message).update(kind=shape.kind, tag=shape.tag if shape.kind == "union" else "")
        _describe(message, shape, parent)
        owner, before = self._owner_for(name), {field.identity: field for field in locked.fields}
        kept, new = [], []
        for spec in self._with_null_flags(self._field_specs(name, shape, parent, locked), locked):
            old = before.get((spec.role, spec.key))
            if old and self._fits(spec, old):
                kept.append((old, spec))
            else:
                new.append(spec)
            if spec.is_input and spec.default is not UNKNOWN and spec.default is not None:
                message.defaults[spec.key] = spec.default
        for old, spec in sorted(kept, key=lambda pair: pair[0].number):
            message.fields.append(self._field(spec, owner, old.number, old.name, old))
        numbers, message.reserved = renumber(locked.fields, message.fields, locked.reserved)
        taken = Namespace(names.RESERVED_FIELDS)
        if message.kind == "union":
            taken.add(names.snake(message.tag), ["_case"])
        for old, _ in kept:
            taken.add(old.name, names.java_suffixes(self._locked.kind_of(old.type)))

        def add(spec: FieldSpec) -> None:
            spelt = self._field_name(spec, owner, taken, in_body=parent.is_body)
            message.fields.append(self._field(spec, owner, next(numbers), spelt, None))

        self._adders[name] = add
        self._deferred.extend(partial(add, spec) for spec in new)

    def _field_specs(
        self, name: str, shape: ProtoShape, parent: FieldSpec, locked: Message
    ) -> list[FieldSpec]:
        return [
            spec for spec in field_specs_of(shape, self.shapes, parent) if not spec.is_tag_of(shape)
        ]

    def _with_null_flags(self, specs: list[FieldSpec], locked: Message) -> Iterator[FieldSpec]:
        flagged = {field.key for field in locked.fields if field.role == "null"}
        for spec in specs:
            yield spec
            can_flag = spec.role == "" and spec.shape.nullable and spec.shape.kind != "json"
            if spec.in_request and can_flag and (spec.needs_null_flag or spec.key in flagged):
                yield FieldSpec(
                    key=spec.key,
                    title=f"{spec.key}_is_null",
                    shape=ProtoShape("bool"),
                    in_request=True,
                    role="null",
                    description=f"Set this, and leave {names.snake(spec.key)} unset, to send null.",
                )

    def _label_and_value(self, spec: FieldSpec, old: Field | None) -> tuple[Label, ProtoShape]:
        """The field's label, and the shape of one value. Presence that a caller has, it keeps."""
        was = self._locked.kind_of(old.type) if old else None
        shape = spec.shape
        if shape.item and shape.is_collection:
            is_bare = spec.empty_means_unset if spec.in_request else spec.required
            if (
                shape.nullable
                or not is_bare
                or (old and was == "wrapper" and not old.is_collection)
            ):
                return "", ProtoShape("wrapper", item=replace(shape, nullable=False))
            wraps = shape.item.is_collection or shape.item.nullable or was == "wrapper"
            label: Label = "map" if shape.kind == "map" else "repeated"
            return label, ProtoShape("wrapper", item=shape.item) if wraps else in_place_of(
                shape.item, was
            )
        can_be_unset = spec.in_request or shape.nullable or not spec.required
        if shape.kind in _NO_PRESENCE and spec.role != "null":
            return "optional" if can_be_unset or (old and old.label == "optional") else "", shape
        return "", in_place_of(shape, was)

    def _fits(self, spec: FieldSpec, old: Field) -> bool:
        """Whether the old field's number can stay. If not, an old caller would be misread."""
        label, shape = self._label_and_value(spec, old)
        if label != old.label and (old.is_collection or label in ("repeated", "map")):
            return False
        if shape.kind != self._locked.kind_of(old.type):
            return False
        return shape.kind != "union" or shape.tag == self._locked.messages[old.type].tag

    def _field_name(self, spec: FieldSpec, owner: str, taken: Namespace, *, in_body: bool) -> str:
        label, shape = self._label_and_value(spec, None)
        name = names.snake(spec.title)
        if spec.role == "whole" and not in_body:
            name = "values" if label in ("repeated", "map") else "value"
        if shape.kind == "json" and not name.endswith("_json"):
            name += "_json"
        options = candidates(name, separator="_")
        if label == "map":
            options = (n for n in options if not self._is_type(_in(owner, names.entry_name(n))))
        name = taken.claim(options, names.java_suffixes(shape.kind))
        if label == "map":
            self._scope(owner).types.add(names.entry_name(name))
        return name

    def _is_type(self, name: str) -> bool:
        return any(name in t.messages or name in t.enums for t in (self._types, self._locked))

    def _field(
        self, spec: FieldSpec, owner: str, number: int, name: str, old: Field | None
    ) -> Field:
        label, shape = self._label_and_value(spec, old)
        field = Field(
            number=number,
            name=name,
            key=spec.key,
            role=spec.role,
            label=label,
            type=self._type(shape, spec, owner, old.type if old else None),
            format=shape.format,
            required=spec.required,
            nullable=spec.shape.nullable,
            only=spec.only,
            is_input=spec.is_input,
            deprecated=spec.deprecated,
        )
        field.comment = comment_on(spec, shape, self._types.enums.get(field.type))
        if shape.kind == "json":
            field.json_schema = self.shapes.normalised(shape.schema, with_limits=spec.is_input)
        elif spec.is_input and shape.kind in PROTOBUF_TYPES:
            choices = choices_of(shape.schema)
            field.limits = self.shapes.limits(shape.schema)
            field.limits |= {"enum": sorted(choices)} if choices else {}
        if spec.is_input and field.is_collection:
            field.collection_limits = self.shapes.limits(spec.shape.schema)
        if output := spec.output:
            sent: dict[Any, Any] = {"required": output.required}
            if shape.kind == "json":
                sent["json_schema"] = self.shapes.normalised(output.shape.schema, with_limits=False)
            field.as_output = {key: fact for key, fact in sent.items() if fact != vars(field)[key]}
        return field

    def _type(self, shape: ProtoShape, parent: FieldSpec, owner: str, old: str | None) -> str:
        if shape.kind in PROTOBUF_TYPES:
            return shape.kind
        # Only the fields of one class share a type: any other could part ways at the next edit.
        made = self._made.setdefault(cls, {}) if (cls := self._class_of(shape)) else {}
        if old in made or (made and old is None):
            return made.get(old) or next(iter(made.values()))
        is_free = old not in self._types.messages and old not in self._types.enums
        if old and is_free and self._may_keep_name(old, shape):
            made[old] = old
        else:
            made[old] = self._new_name(shape, parent, owner)
        name = made[old]
        if shape.kind == "enum":
            self._types.enums[name] = self._enum(name, shape, old)
            _describe(self._types.enums[name], shape, parent)
        else:
            if shape.item and not shape.item.is_collection and not parent.is_body:
                parent = replace(parent, title=f"{parent.title}_item")
            message = self._types.messages[name] = Message(fields=[])
            self.fill(
                message, name, shape, parent, self._locked.messages[old] if old else _EMPTY_MESSAGE
            )
        return name

    def _enum(self, name: str, shape: ProtoShape, old: str | None) -> Enum:
        locked = self._locked.enums[old] if old else Enum(values=[])
        choices = choices_of(shape.schema)
        members = dict(zip(choices, shape.schema.get("x-names", choices), strict=True))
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

    def _class_of(self, shape: ProtoShape) -> Hashable:
        return (cls := shape.schema.get("x-class")) and (cls, shape.tag)

    def _may_keep_name(self, old: str, shape: ProtoShape) -> bool:
        return True

    def _owner_for(self, message: str) -> str:
        return ""

    def _scope(self, owner: str) -> NameScope:
        return self.scopes[owner]

    def _new_name(self, shape: ProtoShape, parent: FieldSpec, owner: str) -> str:
        title = (
            shape.schema.get("title", parent.title) if "x-class" in shape.schema else parent.title
        )
        suffix = _WRAPPER_SUFFIXES.get(shape.item.kind, "Value") if shape.item else ""
        options = candidates(names.pascal(title) + suffix)
        return _in(owner, self._scope(owner).types.claim(options, ["OrBuilder"]))


def in_place_of(shape: ProtoShape, locked_kind: str | None) -> ProtoShape:
    """A `File` that replaces a class of the app's own keeps that class's message."""
    return (
        replace(shape, kind="object") if (shape.kind, locked_kind) == ("file", "object") else shape
    )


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


def _describe(declared: Message | Enum, shape: ProtoShape, parent: FieldSpec) -> None:
    """What is said of a type that has no class is said of its field."""
    if parent.is_body or "x-class" in shape.schema:
        declared.comment = shape.schema.get("description", "")
        declared.deprecated = shape.schema.get("deprecated") is True


def _in(owner: str, name: str) -> str:
    return f"{owner}.{name}" if owner else name


def _own_name(name: str) -> str:
    return name.rpartition(".")[2]
