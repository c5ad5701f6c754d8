"""A contract. Written as JSON, less what cannot break a caller, this is the lock."""

from collections.abc import Container, Iterable, Iterator
from typing import Annotated, Any, Literal

import pydantic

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
    "file": "File",
}

Label = Literal["", "optional", "repeated", "map"]
# "" is a member of a JSON object, or of a union. "null" is the flag that sets a member to null.
# "extra" holds the members that the model does not declare. "whole" is a wrapper's one field.
Role = Literal["", "null", "extra", "whole"]

_NAME = "[A-Za-z][A-Za-z0-9_]*"
Name = Annotated[str, pydantic.Field(pattern=f"^{_NAME}$")]
Number = Annotated[int, pydantic.Field(ge=1, lt=19000)]
# Among shared types, "Order.Status" is nested in "Order".
TypeName = Annotated[
    str, pydantic.Field(pattern=r"^[A-Za-z][A-Za-z0-9_]*(\.[A-Za-z][A-Za-z0-9_]*)?$")
]
Side = Literal["input", "output"]


class _Part(pydantic.BaseModel, extra="forbid", strict=True):
    pass


class _Declared(_Part):
    comment: str = pydantic.Field(default="", exclude=True)
    deprecated: bool = pydantic.Field(default=False, exclude=True)


class Field(_Declared):
    number: Number
    name: Name
    # The member's name in JSON. In a union, the value of the tag.
    key: str = ""
    role: Role = ""
    label: Label = ""
    type: TypeName
    # How a string or bytes is spelt in JSON, such as "uuid" or "base64".
    format: str = ""
    required: bool = False
    nullable: bool = False
    # An input's constraints, as JSON Schema keywords: on each value, and on a list or map of them.
    limits: dict[str, Any] = pydantic.Field(default_factory=dict)
    collection_limits: dict[str, Any] = pydantic.Field(default_factory=dict)
    # What a field of the type "json" may hold.
    json_schema: dict[str, Any] = pydantic.Field(default_factory=dict)
    # In a shared type: the one side that has the field, and what differs from the above in a reply.
    only: Side | None = None
    as_output: dict[Literal["required", "json_schema"], Any] = pydantic.Field(default_factory=dict)
    is_input: bool = pydantic.Field(default=False, exclude=True)
    may_be_absent: bool = pydantic.Field(default=False, exclude=True)

    @property
    def identity(self) -> tuple[Role, str]:
        return self.role, self.key

    @property
    def is_collection(self) -> bool:
        return self.label in ("repeated", "map")


class Message(_Declared):
    kind: Literal["object", "union", "wrapper"] = "object"
    # The member whose value tells a union's variants apart.
    tag: str = ""
    fields: list[Field]
    reserved: list[Number] = pydantic.Field(default_factory=list)
    # What the tool takes for each member that a request leaves unset, where that is known.
    defaults: dict[str, Any] = pydantic.Field(default_factory=dict, exclude=True)
    # The default of each member that an output's class keeps out of its schema.
    unlisted: dict[str, Any] = pydantic.Field(default_factory=dict, exclude=True)

    def on(self, side: Side) -> "Message":
        """A shared message as one side has it, whatever the other side adds or has dropped."""
        fields = [field for field in self.fields if field.only in (None, side)]
        if side == "output":
            sent: dict[Any, Any] = {"limits": {}, "collection_limits": {}}
            fields = [f.model_copy(update=sent | f.as_output) for f in fields if f.role != "null"]
        fields = [field.model_copy(update={"only": None, "as_output": {}}) for field in fields]
        return self.model_copy(update={"fields": fields, "reserved": []})


def _file_field(number: int, name: str, comment: str, **rest: Any) -> Field:
    attributes: dict[str, Any] = {"type": "string", "required": True} | rest
    return Field(number=number, name=name, key=name, comment=comment, **attributes)


FILE = Message(
    comment="The bytes of a file, and what kind of file it is.",
    fields=[
        _file_field(1, "data", "The file's contents.", type="bytes", format="base64"),
        _file_field(2, "media_type", 'Such as "image/png".'),
        _file_field(3, "name", "Its name, if it has one.", required=False, may_be_absent=True),
    ],
)


class EnumValue(_Part):
    number: Number
    name: Name
    value: str | int


class Enum(_Declared):
    values: list[EnumValue]
    reserved: list[Number] = pydantic.Field(default_factory=list)


class Types(_Part):
    """The messages and enums that fields can name."""

    messages: dict[TypeName, Message] = pydantic.Field(default_factory=dict)
    enums: dict[TypeName, Enum] = pydantic.Field(default_factory=dict)

    def message(self, name: str) -> Message | None:
        return FILE if name == "file" else self.messages.get(name)

    def kind_of(self, name: str) -> str:
        """A built-in type, "enum", or the kind of the message."""
        if name in self.messages:
            return self.messages[name].kind
        return "enum" if name in self.enums else name

    def reached_from(self, names: Iterable[str]) -> "Types":
        """These types and those that they use or are nested in, in the order of their first use."""
        reached, pending = Types(), list(names)[::-1]
        while pending:
            if (name := pending.pop()) in self.enums:
                reached.enums[name] = self.enums[name]
            elif name in self.messages and name not in reached.messages:
                reached.messages[name] = self.messages[name]
                pending += [field.type for field in reversed(self.messages[name].fields)]
            pending += [name.partition(".")[0]] if "." in name else []
        return reached


class Root(Types, Message):
    """A message that has every type that it uses, at any depth, nested directly in it."""

    def all_fields(self) -> Iterator[Field]:
        for message in (self, *self.messages.values()):
            yield from message.fields


# A tool's request or response, or an agent's context or answer. With shared types, it is a name.
Body = Root | TypeName


class _Entry(_Declared):
    name: Name
    # What was removed stays in the lock, so that its numbers keep their meaning if it comes back.
    removed: bool = False
    scopes: list[str] = pydantic.Field(default_factory=list)


class Method(_Entry):
    approval: Literal["never", "sometimes", "always"] = "never"
    approval_scope: str = ""
    deduplicate: bool = False
    # Whether the tool is a generator. Its response is then one item.
    streams: bool = False
    request: Body
    response: Body
    idempotency_level: str = pydantic.Field(default="", exclude=True)

    def bodies(self) -> dict[str, Body]:
        """Each by the name of its message, if it is a `Root`."""
        return {f"{self.name}Request": self.request, f"{self.name}Response": self.response}


class AgentTool(_Part):
    """A tool's field in its agent's events."""

    number: Number
    name: Name
    key: str


class Agent(_Entry):
    """Its `name` is what follows Run, Start and Watch in the names of its methods."""

    context: Body | None = None
    output: Body | None = None
    tools: list[AgentTool] = pydantic.Field(default_factory=list)
    reserved: list[Number] = pydantic.Field(default_factory=list)

    def bodies(self) -> dict[str, Body]:
        named = {f"{self.name}Context": self.context, f"{self.name}Output": self.output}
        return {name: body for name, body in named.items() if body}


class Contract(_Part):
    package: Annotated[str, pydantic.Field(pattern=r"^[a-z][a-z0-9_]*\.v1$")]
    # Both are by `name_key`.
    tools: dict[str, Method]
    agents: dict[str, Agent] = pydantic.Field(default_factory=dict)
    shared: Types | None = None
    # The types of agents.proto whose usual names one of the app's classes had taken.
    renamed: dict[Name, Name] = pydantic.Field(default_factory=dict)

    @property
    def methods(self) -> dict[str, Method]:
        return {key: method for key, method in self.tools.items() if not method.removed}

    @property
    def runnable(self) -> dict[str, Agent]:
        return {key: agent for key, agent in self.agents.items() if not agent.removed}

    def entries(self) -> list[tuple[str, Method | Agent]]:
        """Every tool and agent, those that were removed included."""
        return [*self.tools.items(), *self.agents.items()]

    def only(self, tools: Container[str], agents: Container[str]) -> "Contract":
        kept = {
            "tools": {key: each for key, each in self.tools.items() if key in tools},
            "agents": {key: each for key, each in self.agents.items() if key in agents},
        }
        return self.model_copy(update=kept)

    def root(self, body: Body) -> Root:
        """The message, with at least the types that it uses."""
        if isinstance(body, Root):
            return body
        shared = self.shared or Types()
        return Root.model_construct(**vars(shared.message(body)), **vars(shared))

    def used(self, body: Body, side: Side | None = None) -> Root:
        """The message with only the types that it uses, as the given side has them."""
        if isinstance(body, Root):
            return body
        shared = self.shared or Types()
        if side:
            messages = shared.reached_from([body]).messages
            shared = shared.model_copy(
                update={"messages": {name: each.on(side) for name, each in messages.items()}}
            )
        return Root.model_construct(
            **vars(shared.message(body)), **vars(shared.reached_from([body]))
        )

    def path_of(self, key: str) -> str:
        return f"/{self.package}.ToolService/{self.tools[key].name}"

    def run_path_of(self, key: str) -> str:
        return f"/{self.package}.AgentService/Run{self.agents[key].name}"
