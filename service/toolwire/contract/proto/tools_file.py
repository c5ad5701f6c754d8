"""tools.proto, as protoc would read it, and the messages of a contract wherever they stand."""

import json
from typing import Any

from google.protobuf.descriptor_pb2 import DescriptorProto, FieldDescriptorProto

from toolwire.contract import names
from toolwire.contract.model import (
    FILE,
    PROTOBUF_TYPES,
    Body,
    Contract,
    Enum,
    Field,
    Message,
    Root,
    Types,
)
from toolwire.contract.proto.file import ProtoFile, add_imports, new_file

_SERVICE_COMMENT = """One method for each tool. In a request, a field that is left unset takes
the tool's default."""
_SHARED_COMMENT = """

Where a tool takes or returns a class, so does its method.
buf:lint:ignore RPC_REQUEST_RESPONSE_UNIQUE
buf:lint:ignore RPC_REQUEST_STANDARD_NAME
buf:lint:ignore RPC_RESPONSE_STANDARD_NAME"""


def tools_file(contract: Contract) -> ProtoFile:
    file, package = new_file(contract.package, "tools"), f".{contract.package}"
    service = file.descriptor.service.add(name="ToolService")
    is_shared = contract.shared is not None
    file.comments[f"{package}.ToolService"] = _SERVICE_COMMENT + _SHARED_COMMENT * is_shared
    bodies: dict[str, Body] = {}
    for method in contract.methods.values():
        bodies |= method.bodies()
        request, response = (type_of(contract, *pair) for pair in method.bodies().items())
        added = service.method.add(name=method.name, input_type=request, output_type=response)
        file.comments[f"{package}.ToolService.{method.name}"] = method.comment
        if method.streams:
            added.server_streaming = True
        if method.deprecated:
            added.options.deprecated = True
        if method.idempotency_level:
            added.options.idempotency_level = method.idempotency_level  # type: ignore[assignment]
    write_roots(file, bodies)
    if contract.shared is not None:
        for agent in contract.runnable.values():
            bodies |= agent.bodies()
        used = contract.shared.reached_from(map(str, bodies.values()))
        _Writer(file, package, used).write_table(file.descriptor)
    roots = [contract.used(body) for body in bodies.values()]
    uses_file = any(field.type == "file" for root in roots for field in root.all_fields())
    if uses_file or "file" in bodies.values() or contract.runnable:
        _Writer(file, package, Types(messages={"File": FILE})).write_table(file.descriptor)
    add_imports(file.descriptor)
    return file


def type_of(contract: Contract, name: str, body: Body) -> str:
    """The full name of a body's message. `name` is what it is called unless it is shared."""
    return (
        f".{contract.package}.{name if isinstance(body, Root) else PROTOBUF_TYPES.get(body, body)}"
    )


def write_roots(file: ProtoFile, bodies: dict[str, Body]) -> None:
    """Declares those of the bodies that are not shared."""
    for name, root in bodies.items():
        if isinstance(root, Root):
            full_name = f".{file.descriptor.package}.{name}"
            writer, target = _Writer(file, full_name, root), file.descriptor.message_type.add()
            writer.write_message(target, full_name, root)
            writer.write_table(target)


def add_field(target: DescriptorProto, name: str, number: int) -> FieldDescriptorProto:
    label = FieldDescriptorProto.LABEL_OPTIONAL
    return target.field.add(name=name, number=number, label=label, json_name=names.json_name(name))


def reserve(target: DescriptorProto, numbers: list[int]) -> None:
    for number in numbers:
        target.reserved_range.add(start=number, end=number + 1)


class _Writer:
    """Declares one table of types. `scope` is the full name of the package or message for it."""

    def __init__(self, file: ProtoFile, scope: str, types: Types) -> None:
        self._file, self._scope, self._types = file, scope, types

    def write_table(self, top: Any) -> None:
        is_file = top is self._file.descriptor
        parents: dict[str, Any] = {"": top}
        for name in sorted(self._types.messages, key=lambda name: "." in name):
            owner = name.rpartition(".")[0]
            siblings = top.message_type if is_file and not owner else parents[owner].nested_type
            parents[name] = siblings.add()
            self.write_message(parents[name], f"{self._scope}.{name}", self._types.messages[name])
        for name, enum in self._types.enums.items():
            target = parents[name.rpartition(".")[0]].enum_type.add()
            self._write_enum(target, f"{self._scope}.{name}", enum)

    def write_message(self, target: DescriptorProto, full_name: str, message: Message) -> None:
        target.name = full_name.rpartition(".")[2]
        self._describe(target, full_name, message)
        if message.kind == "union":
            target.oneof_decl.add(name=names.snake(message.tag))
        for field in message.fields:
            added = add_field(target, field.name, field.number)
            self._describe(added, f"{full_name}.{field.name}", field)
            if field.is_collection:
                added.label = added.LABEL_REPEATED
            if field.label == "map":
                entry = target.nested_type.add(name=names.entry_name(field.name))
                entry.options.map_entry = True
                add_field(entry, "key", 1).type = added.TYPE_STRING
                self._set_type(add_field(entry, "value", 2), field)
                added.type, added.type_name = added.TYPE_MESSAGE, f"{full_name}.{entry.name}"
            else:
                self._set_type(added, field)
            if message.kind == "union":
                added.oneof_index = 0
            elif field.label == "optional":
                added.proto3_optional, added.oneof_index = True, len(target.oneof_decl)
                target.oneof_decl.add(name=f"_{field.name}")
        reserve(target, message.reserved)

    def _set_type(self, target: FieldDescriptorProto, field: Field) -> None:
        built_in = PROTOBUF_TYPES.get(field.type)
        if built_in and built_in.islower():
            target.type = getattr(target, f"TYPE_{built_in.upper()}")
            return
        target.type = target.TYPE_ENUM if field.type in self._types.enums else target.TYPE_MESSAGE
        if field.type == "file":
            target.type_name = f".{self._file.descriptor.package}.File"
        else:
            target.type_name = f".{built_in}" if built_in else f"{self._scope}.{field.type}"

    def _write_enum(self, target: Any, full_name: str, enum: Enum) -> None:
        target.name = full_name.rpartition(".")[2]
        self._describe(target, full_name, enum)
        target.value.add(name=names.zero_name(target.name), number=0)
        for value in enum.values:
            target.value.add(name=value.name, number=value.number)
            if value.name != f"{names.snake(target.name)}_{value.value}".upper():
                spelt = json.dumps(value.value, ensure_ascii=False)
                self._file.comments[f"{full_name}.{value.name}"] = f"In JSON: {spelt}."
        for number in enum.reserved:
            target.reserved_range.add(start=number, end=number)  # An enum's range includes its end.

    def _describe(self, target: Any, full_name: str, part: Message | Enum | Field) -> None:
        self._file.comments[full_name] = part.comment
        if part.deprecated:
            target.options.deprecated = True
