"""Two teams' apps. They have the same name, and so the same proto package, and little else."""

import enum
import itertools
from collections.abc import AsyncIterator
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import BaseModel, Field, HttpUrl

from toolwire import Agent, App, File, tool
from toolwire.testing import ScriptedModel

AWKWARD = r'''Ends a comment */ or a docstring """ and has \u000a, \N and ${braces} in C:\users\
+build ignore
```sh
<script>alert(1)</script> | [link](https://example.com) {{ sdk.name }}
```
"'''


class Status(enum.Enum):
    OPEN = "open"
    SHIPPED = "shipped"


class Card(BaseModel):
    kind: Literal["card"]
    last_4: str = Field(min_length=4, max_length=4, description=AWKWARD)


class Bank(BaseModel):
    kind: Literal["bank"]


class System(BaseModel):
    name: str
    parts: list["System"]


class Order(BaseModel):
    """A required field of each kind, and of each name that some generator respells."""

    id: UUID
    count: int = Field(gt=10, multiple_of=4)
    share: float = Field(gt=0, lt=1)
    total: Decimal = Field(le=-5)
    gift: bool
    status: Status
    size: Literal["2xl", "small"]
    due: date
    at: datetime
    within: timedelta
    site: HttpUrl
    raw: bytes
    proof: File
    pay: Card | Bank
    cards: list[Card] = Field(min_length=2)
    grid: list[list[int]]
    states: list[Status]
    counts: dict[str, int]
    note: str | None
    extra: dict[str, Any]
    system: System
    sender: str = Field(alias="from")
    kind: str = Field(alias="class")
    string: str
    to_string: str
    line2b: Annotated[str, Field(min_length=12)]


class Ticket(BaseModel):
    customer_email: str


class Verdict(BaseModel):
    reason: str


@tool(name="import", description=AWKWARD, read_only=True)
async def quote(order: Order) -> str:
    return f"Quoted {order.count} at {order.share}"


@tool(requires_approval=True)
async def erase() -> None:
    """Is no tool to try first."""


@tool
async def follow(order: Order) -> AsyncIterator[str]:
    """Follows an order."""
    yield f"Packed {order.count} for {order.system.name}"


def saying(text):
    return ScriptedModel(itertools.repeat(text))


support = Agent("support", "Help.", saying("Ask for a quote"), description=AWKWARD)
first = App(
    "shop", tools=[erase, quote], agents=[support], contract="first.lock.json", shared_types=False
)

judge = Agent("judge", "Judge.", saying('{"reason": "In order"}'), context=Ticket, output=Verdict)
second = App("shop", tools=[follow], agents=[judge], contract="second.lock.json", shared_types=True)
