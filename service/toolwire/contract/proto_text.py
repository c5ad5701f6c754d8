"""A contract as a .proto file, laid out as `buf format` would."""

import json
import re
import textwrap
from collections.abc import Iterable

from toolwire.contract import names
from toolwire.contract.descriptors import imports_of, options_of
from toolwire.contract.model import PROTOBUF_TYPES, Contract, Enum, Field, Message, Root

Lines = list[str]

_WIDTH = 88
_HEADER = "// Written by `toolwire proto`. Edit the Python models and run it again."
_SERVICE_COMMENT = """One method for each tool. In a request, a field that is left unset takes
the tool's default."""


def proto_text(contract: Contract) -> str:
    methods = contract.methods.values()
    method_names = {method.name for method in methods}

    def reference(message: str) -> str:
        # Within the service, a method's name hides a message's.
        return f".{contract.package}.{message}" if message in method_names else message

    rpcs = [
        [
            *_comment(method.comment),
            "rpc {}({}) returns ({});".format(method.name, *map(reference, method.roots())),
        ]
        for method in methods
    ]
    sections = [
        [_HEADER],
        ['syntax = "proto3";'],
        [f"package {contract.package};"],
        [f'import "{name}";' for name in imports_of(contract)],
        [f"option {name} = {json.dumps(value)};" for name, value in options_of(contract).items()],
        _block("service ToolService", _SERVICE_COMMENT, _spaced(rpcs)),
        *(_root(name, root) for method in methods for name, root in method.roots().items()),
    ]
    return "\n".join(_spaced(sections)) + "\n"


def _root(name: str, root: Root) -> Lines:
    nested = [
        *(_block(f"message {n}", m.comment, _fields(m)) for n, m in root.messages.items()),
        *(_block(f"enum {n}", e.comment, _values(n, e)) for n, e in root.enums.items()),
    ]
    return _block(f"message {name}", root.comment, _spaced([_fields(root), *nested]))


def _fields(message: Message) -> Lines:
    lines = [line for field in message.fields for line in _field(field)]
    if message.kind == "union":
        lines = _block(f"oneof {names.snake(message.tag)}", "", lines)
    return [*_reserved(message.reserved), *lines]


def _field(field: Field) -> Lines:
    value = PROTOBUF_TYPES.get(field.type, field.type)
    declared = f"map<string, {value}>" if field.label == "map" else f"{field.label} {value}"
    return [*_comment(field.comment), f"{declared.lstrip()} {field.name} = {field.number};"]


def _values(name: str, enum: Enum) -> Lines:
    lines = [*_reserved(enum.reserved), f"{names.zero_name(name)} = 0;"]
    for value in enum.values:
        if value.name != f"{names.snake(name)}_{value.value}".upper():
            lines += _comment(f"In JSON: {json.dumps(value.value, ensure_ascii=False)}.")
        lines.append(f"{value.name} = {value.number};")
    return lines


def _reserved(numbers: list[int]) -> Lines:
    return [f"reserved {', '.join(map(str, numbers))};"] if numbers else []


def _block(heading: str, comment: str, body: Lines) -> Lines:
    if not body:
        return [*_comment(comment), f"{heading} {{}}"]
    return [*_comment(comment), f"{heading} {{", *(line and f"  {line}" for line in body), "}"]


def _spaced(sections: Iterable[Lines]) -> Lines:
    return [line for section in sections if section for line in ("", *section)][1:]


def _comment(text: str) -> Lines:
    lines = []
    for line in text.strip().splitlines():
        printable = re.sub(r"[\x00-\x1f\x7f\ufeff]", " ", line)
        lines += textwrap.wrap(printable, _WIDTH, break_long_words=False) or [""]
    return [f"// {line}".rstrip() for line in lines]
