"""An app as release 0.1.0 took it, with every kind of type and of tool.

That release's `toolwire proto` wrote the lock and the .proto beside this file. Never edit the
three: they stand for a user's code, which must go on working. A later release gets its own folder.
"""

import enum
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal, NewType, NotRequired
from uuid import UUID

from pydantic import (
    AnyUrl,
    AwareDatetime,
    Base64Bytes,
    BaseModel,
    Field,
    HttpUrl,
    NaiveDatetime,
    PlainSerializer,
    RootModel,
    SecretStr,
    computed_field,
)
from pydantic.alias_generators import to_camel
from pydantic.json_schema import SkipJsonSchema
from typing_extensions import TypeAliasType, TypedDict

from toolwire import Agent, App, EmptyToolInput, Inject, Principal, Tool, ToolContext, tool
from toolwire.models import AssistantMessage, Model, ModelReply, ToolCall, ToolResult

Sku = NewType("Sku", str)
Nest = TypeAliasType("Nest", "list[Nest]")


class Unit(enum.Enum):
    CELSIUS = "c"
    FAHRENHEIT = "f"


class Priority(enum.IntEnum):
    LOW = 10
    HIGH = 20


class Rights(enum.IntFlag):
    READ = 1
    WRITE = 2


class Cat(BaseModel):
    kind: Literal["cat"] = "cat"
    lives: int = 9


class Dog(BaseModel):
    kind: Literal["dog", "puppy"]
    tricks: list[str] = []


class Node(BaseModel):
    name: str
    children: list["Node"] = []


class Options(TypedDict):
    label: str
    depth: NotRequired[int]


@dataclass
class Place:
    options: Options
    tags: list[str] = field(default_factory=list)


class Open(BaseModel, extra="allow"):
    name: str


class Image(BaseModel, val_json_bytes="base64", ser_json_bytes="base64"):
    data: bytes


class Digest(BaseModel, val_json_bytes="hex", ser_json_bytes="hex"):
    data: bytes


class Scalars(BaseModel):
    """One of each type that holds a single value."""

    text: str = Field(description="Any text.")
    sku: Sku
    flag: bool
    ratio: float
    count: int
    raw: bytes
    encoded: Base64Bytes
    unit: Unit
    priority: Priority
    size: Literal["small", "x-large"]
    rights: Rights
    level: Literal[1, 2]
    at: datetime
    aware: AwareDatetime
    span: timedelta
    day: date
    clock: time
    naive: NaiveDatetime
    price: Decimal
    id: UUID
    site: HttpUrl
    link: AnyUrl
    path: Path


class Containers(BaseModel):
    numbers: list[int]
    unique: set[str]
    frozen: frozenset[int]
    row: tuple[float, ...]
    root: RootModel[list[int]]
    units: list[Unit]
    counts: dict[str, int]
    by_number: dict[int, str]
    by_unit: dict[Unit, Decimal]
    cats: dict[str, Cat]
    grid: list[list[int]]
    gaps: list[int | None]
    tables: list[dict[str, int]]
    groups: dict[str, list[str]]
    sparse: dict[str, int | None]


class Structures(BaseModel):
    tree: Node
    place: Place
    open: Open
    image: Image
    digest: Digest
    pet: Cat | Dog
    pets: list[Annotated[Cat | Dog, Field(discriminator="kind")]]


class JsonTexts(BaseModel):
    anything: Any
    either: int | str
    pair: tuple[Decimal, int]
    mapping: dict[str, Any]
    items: list[Any]
    untagged: Cat | Node
    nest: Nest


class Defaults(BaseModel):
    nullable: int | None
    five: int = 5
    none: int | None = None
    five_or_null: int | None = 5
    empty: list[int] = []
    one: list[int] = [1]
    no_list: list[int] | None = None
    made: dict[str, int] = Field(default_factory=lambda: {"a": 1})
    unit: Unit = Unit.CELSIUS
    choice: Literal["a", "b"] | None = None
    cat: Cat | None = None


class Bounds(BaseModel):
    percent: int = Field(ge=0, le=100, multiple_of=5)
    share: float = Field(0.5, gt=0, lt=1)
    code: str = Field("AB", min_length=2, max_length=4, pattern="^[A-Z]+$")
    price: Decimal = Field(Decimal("1.00"), ge=0, max_digits=6, decimal_places=2)
    tags: list[Annotated[str, Field(max_length=8)]] = Field([], max_length=3)
    since: date = Field(date(2026, 1, 1), ge=date(2000, 1, 1))


class Names(BaseModel):
    sender: str = Field(alias="from")
    userId: str
    user_id: str
    second_factor: str = Field(alias="2fa")
    descriptor: str
    file: str
    file_bytes: str
    size: str = Field(alias="größe")


class Trip(BaseModel, alias_generator=to_camel):
    day_count: int
    guide: str = Field(validation_alias="guideIn", serialization_alias="guideOut")
    ratio: Annotated[float, PlainSerializer(lambda x: f"{x:.0%}", return_type=str)] = 0.5
    secret: SecretStr = SecretStr("")
    hidden: SkipJsonSchema[int] = 1

    @computed_field
    def hours(self) -> int:
        return self.day_count * 24


received: list[BaseModel] = []


def echo(name: str, model: type):
    async def give_back(input: model) -> model:
        received.append(input)
        return input

    return tool(give_back, name=name, description="Returns its input.", read_only=True)


@tool
def google_style(word: str, times: int = 2) -> list[str]:
    """Repeats a word.

    Args:
        word: What to repeat.
        times (int): How often,
            at most.

    Returns:
        The copies.
    """
    return [word] * times


@tool(idempotent=True)
async def numpy_style(left: float, right: float = 1.5) -> float:
    """Adds two numbers.

    Parameters
    ----------
    left : float
        The first.
    right : float, optional
        The second.

    Returns
    -------
    float
        Their sum.
    """
    return left + right


@tool(name="sphinx-style", timeout=5, max_concurrency=2)
async def count_letters(
    json: str, *, copy: Annotated[int, Field(ge=1, description="A multiplier.")] = 1
) -> dict[str, int]:
    """Counts each letter.

    :param json: The text.
    :type json: str
    :param copy: How many copies of it there are.
    :returns: The count of each letter.
    """
    return {letter: json.count(letter) * copy for letter in json}


@tool
def nothing() -> None:
    """Does nothing."""


@tool
async def adopt(puppy: bool = False) -> Cat | Dog:
    """Picks a pet."""
    return Dog(kind="puppy") if puppy else Cat()


@tool
async def find(name: str) -> Node | None:
    """Finds the node named root."""
    return Node(name=name) if name == "root" else None


class Stock(dict[str, int]):
    pass


@dataclass
class Order:
    item: str
    unit_count: int = 1


class Receipt(BaseModel):
    left: int


@tool(name="reserve", description="Says what an order would leave.")
class ReserveTool(Tool[Order, Receipt]):
    def __init__(self, stock: Stock) -> None:
        self._stock = stock

    async def execute(self, input: Order, context: ToolContext) -> Receipt:
        return Receipt(left=self._stock[input.item] - input.unit_count)


@tool(name="WhoAmI", description="Names the caller.")
class WhoAmITool(Tool[EmptyToolInput, str]):
    def execute(self, input: EmptyToolInput, context: ToolContext) -> str:
        return context.principal.subject


@tool(scopes=["stock:read"])
def audit(item: str, stock: Inject[Stock], principal: Principal, context: ToolContext) -> str:
    """Counts an item."""
    return f"{principal.subject} counted {stock[item]} for {context.idempotency_key}"


@tool(requires_approval=lambda input: input.amount > 100, approval_scope="refunds:approve")
async def refund(amount: Decimal) -> Decimal:
    """Pays money back."""
    return amount


@tool(requires_approval=True)
async def close_depot() -> bool:
    """Closes the depot."""
    return True


class Verdict(BaseModel):
    urgency: Literal["low", "high"]
    evidence: str


class OneCallModel(Model):
    """Makes the call that the input spells out, then answers with its result."""

    async def respond(self, request, on_text):
        last = request.messages[-1]
        if isinstance(last, ToolResult):
            text = Verdict(urgency="high", evidence=last.content).model_dump_json()
            await on_text(text)
            return ModelReply(message=AssistantMessage(text))
        call = ToolCall(*last.text.split(" ", 1))
        return ModelReply(message=AssistantMessage(tool_calls=(call,)))


def authenticate(metadata, peer):
    return Principal("ada", scopes=metadata.get("scopes", "").split())


triage = Agent("triage", "Judge it.", OneCallModel(), [ReserveTool, refund], output=Verdict)
clerk = Agent("clerk", "Help.", OneCallModel(), [triage.as_tool(), audit], scopes=["desk"])

app = App(
    "depot",
    tools=[
        echo("scalars", Scalars),
        echo("containers", Containers),
        echo("structures", Structures),
        echo("json_texts", JsonTexts),
        echo("defaults", Defaults),
        echo("bounds", Bounds),
        echo("names", Names),
        echo("trip", Trip),
        *(google_style, numpy_style, count_letters, nothing, adopt, find, WhoAmITool, close_depot),
        clerk.as_tool(name="ask_clerk", description="Asks the clerk."),
    ],
    agents=[triage, clerk],
    contract="toolwire.lock.json",
    authenticator=authenticate,
)
app.provide_value(Stock(pen=10))
