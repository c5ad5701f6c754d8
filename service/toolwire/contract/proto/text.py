"""A contract as .proto files, laid out as `buf format` would."""

import itertools
import json
from collections.abc import Iterable
from typing import Any

from google.protobuf.descriptor_pb2 import (
    DescriptorProto,
    FieldDescriptorProto,
    MethodDescriptorProto,
)

from toolwire.contract.model import Contract
from toolwire.contract.proto.descriptors import proto_files
from toolwire.contract.proto.file import ProtoFile, comment_lines, declarations

Lines = list[str]

HEADER = "// Written by `toolwire proto`. Edit the Python models and run it again."


def proto_texts(contract: Contract) -> dict[str, str]:
    """Each file's text, by its path."""
    files = proto_files(contract)
    declared = {name for file in files for name, _, _ in declarations(file.descriptor)}
    return {file.descriptor.name: _Printer(file, declared).text() for file in files}


class _Printer:
    def __init__(self, file: ProtoFile, declared: set[str]) -> None:
        self._file, self._comments = file.descriptor, file.comments
        self._package = f".{file.descriptor.package}"
        self._declared = declared

    def text(self) -> str:
        file, [service] = self._file, self._file.service
        scope = f"{self._package}.{service.name}"
        methods = _spaced(self._method(scope, method) for method in service.method)
        sections = [
            [HEADER],
            ['syntax = "proto3";'],
            [f"package {file.package};"],
            [f'import "{name}";' for name in file.dependency],
            _options(file),
            self._block("service", scope, methods),
            *(self._message(self._package, message) for message in file.message_type),
            *(self._enum(self._package, enum) for enum in file.enum_type),
        ]
        return "\n".join(_spaced(sections)) + "\n"

    def _method(self, scope: str, method: MethodDescriptorProto) -> Lines:
        request, response = (self._spell(t, scope) for t in (method.input_type, method.output_type))
        stream = "stream " * method.server_streaming
        heading = f"rpc {method.name}({request}) returns ({stream}{response})"
        lines = _braced(heading, options) if (options := _options(method)) else [f"{heading};"]
        return [*self._comment(f"{scope}.{method.name}"), *lines]

    def _message(self, scope: str, message: DescriptorProto) -> Lines:
        name = f"{scope}.{message.name}"
        entries = {f"{name}.{m.name}": m for m in message.nested_type if m.options.map_entry}
        lines = [*_options(message), *_reserved(message)]
        for oneof, fields in itertools.groupby(message.field, _oneof_of):
            group = [line for field in fields for line in self._field(name, field, entries)]
            if oneof is not None:
                group = self._block("oneof", f"{name}.{message.oneof_decl[oneof].name}", group)
            lines += group
        nested = [self._message(name, m) for m in message.nested_type if not m.options.map_entry]
        enums = [self._enum(name, enum) for enum in message.enum_type]
        return self._block("message", name, _spaced([lines, *nested, *enums]))

    def _field(
        self, scope: str, field: FieldDescriptorProto, entries: dict[str, DescriptorProto]
    ) -> Lines:
        if entry := entries.get(field.type_name):
            declared = f"map<string, {self._type_of(entry.field[1], scope)}>"
        else:
            is_list = field.label == field.LABEL_REPEATED
            label = "repeated " if is_list else "optional " * field.proto3_optional
            declared = label + self._type_of(field, scope)
        option = " [deprecated = true]" * field.options.deprecated
        line = f"{declared} {field.name} = {field.number}{option};"
        return [*self._comment(f"{scope}.{field.name}"), line]

    def _enum(self, scope: str, enum: Any) -> Lines:
        name, lines = f"{scope}.{enum.name}", [*_options(enum), *_reserved(enum)]
        for value in enum.value:
            lines += [*self._comment(f"{name}.{value.name}"), f"{value.name} = {value.number};"]
        return self._block("enum", name, lines)

    def _type_of(self, field: FieldDescriptorProto, scope: str) -> str:
        if field.type_name:
            return self._spell(field.type_name, scope)
        return field.Type.Name(field.type).removeprefix("TYPE_").lower()

    def _spell(self, full_name: str, scope: str) -> str:
        """The shortest name that means this type here. An inner name hides an outer one."""
        if not full_name.startswith(f"{self._package}."):
            return full_name.removeprefix(".")
        passed: list[str] = []
        while scope.startswith(self._package):
            if full_name.startswith(f"{scope}."):
                short = full_name.removeprefix(f"{scope}.")
                first = short.partition(".")[0]
                if all(f"{inner}.{first}" not in self._declared for inner in passed):
                    return short
            passed.append(scope)
            scope = scope.rpartition(".")[0]
        return full_name

    def _block(self, keyword: str, full_name: str, body: Lines) -> Lines:
        heading = f"{keyword} {full_name.rpartition('.')[2]}"
        return [*self._comment(full_name), *_braced(heading, body)]

    def _comment(self, full_name: str) -> Lines:
        return [f"//{line}" for line in comment_lines(self._comments.get(full_name, ""))]


def _oneof_of(field: FieldDescriptorProto) -> int | None:
    return (
        field.oneof_index if field.HasField("oneof_index") and not field.proto3_optional else None
    )


def _options(declared: Any) -> Lines:
    lines = []
    for option, value in declared.options.ListFields():
        enum = option.enum_type
        spelt = enum.values_by_number[value].name if enum else json.dumps(value)
        lines.append(f"option {option.name} = {spelt};")
    return sorted(lines)


def _reserved(declared: Any) -> Lines:
    numbers = [str(each.start) for each in declared.reserved_range]
    return [f"reserved {', '.join(numbers)};"] if numbers else []


def _braced(heading: str, body: Lines) -> Lines:
    if not body:
        return [f"{heading} {{}}"]
    return [f"{heading} {{", *(line and f"  {line}" for line in body), "}"]


def _spaced(sections: Iterable[Lines]) -> Lines:
    return [line for section in sections if section for line in ("", *section)][1:]
