"""A contract as protobuf descriptors: what protoc would make of its .proto."""

from google.protobuf import descriptor_pool, duration_pb2, timestamp_pb2
from google.protobuf.descriptor import ServiceDescriptor
from google.protobuf.descriptor_pb2 import (
    DescriptorProto,
    EnumDescriptorProto,
    FieldDescriptorProto,
    FileDescriptorProto,
)

from toolwire.contract import names
from toolwire.contract.model import PROTOBUF_TYPES, Contract, Enum, Field, Message, Root

_WELL_KNOWN = {"duration": duration_pb2.DESCRIPTOR, "timestamp": timestamp_pb2.DESCRIPTOR}
_RESERVED_IN_JAVA = """
    abstract assert boolean break byte case catch char class const continue default do double else
    enum extends false final finally float for goto if implements import instanceof int interface
    long native new null package private protected public return short static strictfp super switch
    synchronized this throw throws transient true try void volatile while java
""".split()  # noqa: SIM905


def service_descriptor(contract: Contract) -> ServiceDescriptor:
    # A pool of its own lets one process hold two versions of an app, or the app's own stubs.
    pool = descriptor_pool.DescriptorPool()
    for file in _WELL_KNOWN.values():
        pool.AddSerializedFile(file.serialized_pb)
    pool.AddSerializedFile(_file(contract).SerializeToString())
    service: ServiceDescriptor = pool.FindServiceByName(f"{contract.package}.ToolService")
    return service


def imports_of(contract: Contract) -> list[str]:
    roots = [root for method in contract.methods.values() for root in method.roots().values()]
    used = {field.type for root in roots for field in root.all_fields()}
    return [file.name for kind, file in _WELL_KNOWN.items() if kind in used]


def options_of(contract: Contract) -> dict[str, str | bool]:
    app = contract.package.removesuffix(".v1")
    return {
        "csharp_namespace": f"{names.pascal(app)}.V1",
        "go_package": f"{app}/v1;{app.replace('_', '')}v1",
        "java_multiple_files": True,
        "java_outer_classname": "ToolsProto",
        "java_package": f"{app}_.v1" if app in _RESERVED_IN_JAVA else f"{app}.v1",
    }


def _file(contract: Contract) -> FileDescriptorProto:
    file = FileDescriptorProto(name=contract.file_name, package=contract.package, syntax="proto3")
    file.dependency.extend(imports_of(contract))
    for option, value in options_of(contract).items():
        setattr(file.options, option, value)
    service = file.service.add(name="ToolService")
    for method in contract.methods.values():
        scope = f".{contract.package}.{method.name}"
        service.method.add(
            name=method.name, input_type=f"{scope}Request", output_type=f"{scope}Response"
        )
        for name, root in method.roots().items():
            _Types(f".{contract.package}.{name}", root).write(file.message_type.add(name=name))
    return file


class _Types:
    def __init__(self, scope: str, root: Root) -> None:
        self._scope, self._root = scope, root

    def write(self, target: DescriptorProto) -> None:
        self._message(target, self._root, self._scope)
        for name, message in self._root.messages.items():
            self._message(target.nested_type.add(name=name), message, f"{self._scope}.{name}")
        for name, enum in self._root.enums.items():
            _enum(target.enum_type.add(name=name), enum)

    def _message(self, target: DescriptorProto, message: Message, full_name: str) -> None:
        if message.kind == "union":
            target.oneof_decl.add(name=names.snake(message.tag))
        for field in message.fields:
            added = _add_field(target, field.name, field.number)
            if field.is_collection:
                added.label = added.LABEL_REPEATED
            if field.label == "map":
                entry = target.nested_type.add(name=names.entry_name(field.name))
                entry.options.map_entry = True
                _add_field(entry, "key", 1).type = added.TYPE_STRING
                self._set_type(_add_field(entry, "value", 2), field)
                added.type, added.type_name = added.TYPE_MESSAGE, f"{full_name}.{entry.name}"
            else:
                self._set_type(added, field)
            if message.kind == "union":
                added.oneof_index = 0
            elif field.label == "optional":
                added.proto3_optional, added.oneof_index = True, len(target.oneof_decl)
                target.oneof_decl.add(name=f"_{field.name}")
        for number in message.reserved:
            target.reserved_range.add(start=number, end=number + 1)

    def _set_type(self, target: FieldDescriptorProto, field: Field) -> None:
        if field.type in _WELL_KNOWN:
            target.type, target.type_name = target.TYPE_MESSAGE, f".{PROTOBUF_TYPES[field.type]}"
        elif field.type in PROTOBUF_TYPES:
            target.type = getattr(target, f"TYPE_{PROTOBUF_TYPES[field.type].upper()}")
        else:
            target.type = (
                target.TYPE_ENUM if field.type in self._root.enums else target.TYPE_MESSAGE
            )
            target.type_name = f"{self._scope}.{field.type}"


def _add_field(target: DescriptorProto, name: str, number: int) -> FieldDescriptorProto:
    label = FieldDescriptorProto.LABEL_OPTIONAL
    return target.field.add(name=name, number=number, label=label, json_name=names.json_name(name))


def _enum(target: EnumDescriptorProto, enum: Enum) -> None:
    target.value.add(name=names.zero_name(target.name), number=0)
    for value in enum.values:
        target.value.add(name=value.name, number=value.number)
    for number in enum.reserved:
        target.reserved_range.add(start=number, end=number)  # An enum's range includes its end.
