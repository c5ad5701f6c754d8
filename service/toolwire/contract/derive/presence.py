"""How a field tells unset from zero, from empty and from null: its label, wrapper and null flag.

What the lock gives a field stays when the field no longer needs it, since callers were built on it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from toolwire.contract.derive.fields import FieldSpec
from toolwire.contract.derive.shapes import ProtoShape
from toolwire.contract.model import Field, Label, Message, Types

# These have no presence unless they are marked `optional`.
_NO_PRESENCE = ("string", "int64", "double", "bool", "bytes", "json", "enum")


def with_null_flags(specs: Iterable[FieldSpec], locked: Message) -> Iterator[FieldSpec]:
    """Follows a field with an is_null flag where leaving it unset does not mean null."""
    flagged = {field.key for field in locked.fields if field.role == "null"}
    known = {field.key for field in locked.fields}
    for spec in specs:
        can_flag = spec.role == "" and spec.shape.nullable and spec.shape.kind != "json"
        # Callers of an output's locked field were told that unset means null.
        is_new_output = not spec.is_input and spec.key not in known
        is_needed = spec.needs_null_flag or (is_new_output and spec.may_be_absent)
        if not (can_flag and (is_needed or spec.key in flagged)):
            yield spec
            continue
        yield replace(spec, has_null_flag=True)
        yield FieldSpec(
            key=spec.key,
            title=f"{spec.title}_is_null",
            shape=ProtoShape("bool"),
            in_request=spec.in_request,
            role="null",
        )


def describe_null_flags(message: Message) -> None:
    """Each flag's comment names its field, so this waits until all have their names."""
    members = {field.key: field for field in message.fields if field.role == ""}
    for flag in (field for field in message.fields if field.role == "null"):
        member = members[flag.key]
        if member.is_input:
            flag.comment = f"Set this, and leave {member.name} unset, to send null."
        else:
            flag.comment = f"Whether {member.name} is null, rather than absent."


def label_and_value(spec: FieldSpec, old: Field | None, locked: Types) -> tuple[Label, ProtoShape]:
    """The field's label, and the shape of one of its values."""
    shape = spec.shape
    old_kind = locked.kind_of(old.type) if old else None
    if shape.item and shape.is_collection:
        # Protobuf cannot tell an empty list or map from an unset one.
        can_be_bare = spec.empty_means_unset if spec.in_request else not spec.may_be_absent
        was_wrapped = old and old_kind == "wrapper" and not old.is_collection
        if shape.nullable or not can_be_bare or was_wrapped:
            return "", ProtoShape("wrapper", item=replace(shape, nullable=False))
        label: Label = "map" if shape.kind == "map" else "repeated"
        # Nor can an item be a list, a map or null.
        if shape.item.is_collection or shape.item.nullable or old_kind == "wrapper":
            return label, ProtoShape("wrapper", item=shape.item)
        return label, keeping_own_file(shape.item, old_kind)
    if shape.kind in _NO_PRESENCE and spec.role != "null":
        can_be_unset = spec.in_request or shape.nullable or spec.may_be_absent
        was_optional = old and old.label == "optional"
        return "optional" if can_be_unset or was_optional else "", shape
    return "", keeping_own_file(shape, old_kind)


def can_keep_number(spec: FieldSpec, old: Field, locked: Types) -> bool:
    """Whether an old caller's value is still read as it was meant."""
    label, value = label_and_value(spec, old, locked)
    if label != old.label and (old.is_collection or label in ("repeated", "map")):
        return False
    if value.kind != locked.kind_of(old.type):
        return False
    return value.kind != "union" or value.tag == locked.messages[old.type].tag


def keeping_own_file(shape: ProtoShape, old_kind: str | None) -> ProtoShape:
    """A `File` that replaces a class of the app's own keeps that class's message."""
    if shape.kind == "file" and old_kind == "object":
        return replace(shape, kind="object")
    return shape
