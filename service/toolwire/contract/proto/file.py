"""A .proto file as a descriptor with comments."""

import json
import re
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

from google.protobuf.descriptor_pb2 import FileDescriptorProto

from toolwire.contract import names

_WIDTH = 88
RESERVED_IN_JAVA = """
    abstract assert boolean break byte case catch char class const continue default do double else
    enum extends false final finally float for goto if implements import instanceof int interface
    long native new null package private protected public return short static strictfp super switch
    synchronized this throw throws transient true try void volatile while java
""".split()  # noqa: SIM905
# The fields of a descriptor that hold declarations.
_DECLARATIONS = (
    *("service", "method", "message_type", "nested_type"),
    *("field", "oneof_decl", "enum_type", "value"),
)

# By the full name of what each is about, such as ".shop.v1.Order.status".
Comments = Mapping[str, str]


@dataclass
class ProtoFile:
    descriptor: FileDescriptorProto
    comments: dict[str, str] = field(default_factory=dict)


def new_file(package: str, stem: str) -> ProtoFile:
    name, app = f"{package.replace('.', '/')}/{stem}.proto", package.removesuffix(".v1")
    file = FileDescriptorProto(name=name, package=package, syntax="proto3")
    file.options.csharp_namespace = f"{names.pascal(app)}.V1"
    file.options.go_package = f"{app}/v1;{app.replace('_', '')}v1"
    file.options.java_multiple_files = True
    file.options.java_outer_classname = f"{stem.title()}Proto"
    file.options.java_package = f"{app}_.v1" if app in RESERVED_IN_JAVA else f"{app}.v1"
    return ProtoFile(file)


def declarations(
    parent: Any, scope: str = "", path: tuple[int, ...] = ()
) -> Iterator[tuple[str, tuple[int, ...], Any]]:
    """All that a file declares, each with its full name and its path in `SourceCodeInfo`."""
    scope = scope or f".{parent.package}"
    for kind, items in parent.ListFields():
        for index, item in enumerate(items) if kind.name in _DECLARATIONS else ():
            name, place = f"{scope}.{item.name}", (*path, kind.number, index)
            yield name, place, item
            yield from declarations(item, name, place)


def add_imports(file: FileDescriptorProto, *others: str) -> None:
    """Imports the well-known types that the file uses, and these files."""
    used = {getattr(item, "type_name", "") for _, _, item in declarations(file)}
    kinds = [kind for kind in ("Duration", "Timestamp") if f".google.protobuf.{kind}" in used]
    known = [f"google/protobuf/{kind.lower()}.proto" for kind in kinds]
    file.dependency.extend(sorted([*known, *others]))


def comment_lines(text: str) -> list[str]:
    lines = []
    for line in text.strip().splitlines():
        printable = re.sub(r"[\x00-\x1f\x7f\ufeff]", " ", line)
        lines += textwrap.wrap(printable, _WIDTH, break_long_words=False) or [""]
    return [f" {line}".rstrip() for line in lines]


def add_comments(file: FileDescriptorProto, comments: Comments) -> None:
    """Puts them where protoc would. A location needs a span, though no text stands behind it."""
    for name, path, _ in declarations(file):
        if lines := comment_lines(comments.get(name, "")):
            text = "\n".join(lines) + "\n"
            file.source_code_info.location.add(path=path, span=[0, 0, 0], leading_comments=text)


@cache
def generic_comments() -> Comments:
    """Those of toolwire.v1, which its generated modules lack. `make generate` writes the file."""
    comments: Comments = json.loads(files(__package__).joinpath("comments.json").read_bytes())
    return comments
