"""A contract. Written as JSON, less its comments, this is version 1 of the lock's format."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

import pydantic

from toolwire.schema.first_pass import format_path

# What a field's `type` is when it does not name a nested message or enum, and its protobuf type.
PROTOBUF_TYPES = {
    "string": "string",
    "int64": "int64",
    "double": "double",
    "bool": "bool",
    "bytes": "bytes",
    "json": "string",
    "timestamp": "google.protobuf.Timestamp",
    "duration": "google.protobuf.Duration",
}

Label = Literal["", "optional", "repeated", "map"]
# "" is a member of a JSON object, or of a union. "null" is the flag that sets a member to null.
# "extra" holds the members that the model does not declare. "whole" is a wrapper's one field.
Role = Literal["", "null", "extra", "whole"]

Name = Annotated[str, pydantic.Field(pattern=r"^[A-Za-z][A-Za-z0-9_]*$")]
Number = Annotated[int, pydantic.Field(ge=1, lt=19000)]
Comment = Annotated[str, pydantic.Field(exclude=True)]


class _Part(pydantic.BaseModel, extra="forbid", strict=True):
    pass


class Field(_Part):
    number: Number
    name: Name
    # The member's name in JSON. In a union, the value of the tag.
    key: str = ""
    role: Role = ""
    label: Label = ""
    type: Name
    # How a string or bytes is spelt in JSON, such as "uuid" or "base64".
    format: str = ""
    required: bool = False
    nullable: bool = False
    # An input's constraints, as JSON Schema keywords: on each value, and on a list or map of them.
    limits: dict[str, Any] = pydantic.Field(default_factory=dict)
    collection_limits: dict[str, Any] = pydantic.Field(default_factory=dict)
    # What a field of the type "json" may hold.
    json_schema: dict[str, Any] = pydantic.Field(default_factory=dict)
    comment: Comment = ""

    @property
    def identity(self) -> tuple[Role, str]:
        return self.role, self.key

    @property
    def is_collection(self) -> bool:
        return self.label in ("repeated", "map")


class Message(_Part):
    kind: Literal["object", "union", "wrapper"] = "object"
    # The member whose value tells a union's variants apart.
    tag: str = ""
    fields: list[Field]
    reserved: list[Number] = pydantic.Field(default_factory=list)
    comment: Comment = ""


class EnumValue(_Part):
    number: Number
    name: Name
    value: str | int


class Enum(_Part):
    values: list[EnumValue]
    reserved: list[Number] = pydantic.Field(default_factory=list)
    comment: Comment = ""


class Root(Message):
    """A request or a response. Every type that it uses, at any depth, is nested directly in it."""

    messages: dict[Name, Message] = pydantic.Field(default_factory=dict)
    enums: dict[Name, Enum] = pydantic.Field(default_factory=dict)

    def all_fields(self) -> Iterator[Field]:
        for message in (self, *self.messages.values()):
            yield from message.fields

    def kind_of(self, field: Field) -> str:
        """A built-in type, "enum", or the kind of the message."""
        if field.type in self.messages:
            return self.messages[field.type].kind
        return "enum" if field.type in self.enums else field.type


class Method(_Part):
    name: Name
    # A removed tool stays in the lock, so that its numbers keep their meaning if it comes back.
    removed: bool = False
    request: Root
    response: Root
    comment: Comment = ""

    def roots(self) -> dict[str, Root]:
        return {f"{self.name}Request": self.request, f"{self.name}Response": self.response}


class Contract(_Part):
    package: Annotated[str, pydantic.Field(pattern=r"^[a-z][a-z0-9_]*\.v1$")]
    # By `name_key`.
    tools: dict[str, Method]

    @property
    def methods(self) -> dict[str, Method]:
        return {key: method for key, method in self.tools.items() if not method.removed}

    @property
    def file_name(self) -> str:
        return f"{self.package.replace('.', '/')}/tools.proto"

    def path_of(self, key: str) -> str:
        return f"/{self.package}.ToolService/{self.tools[key].name}"


class Misfit(Exception):
    """A value that cannot cross between protobuf and JSON.

    Each level adds its step to the path as this is raised through it.
    """

    def __init__(self, description: str, *path: str | int) -> None:
        super().__init__(description)
        self.description = description
        self._steps = list(path)

    def within(self, step: str | int) -> "Misfit":
        if step != "":
            self._steps.insert(0, step)
        return self

    @property
    def path(self) -> str:
        return format_path(self._steps)
