"""One app in each type layout, whose locks and .proto files are beside this file.

The locks began with an earlier `Order` (see write.py), so its numbers cannot be had from this code.
"""

import enum
from collections.abc import AsyncIterator
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import BaseModel, Field, SecretStr

from toolwire import Agent, App, File, Inject, Principal, tool
from toolwire.models import AssistantMessage, Model, ModelReply, ToolCall, ToolResult


class Status(enum.Enum):
    OPEN = "open"
    SHIPPED = "shipped"


class Card(BaseModel):
    kind: Literal["card"] = "card"
    last_digits: str = Field(pattern="^[0-9]{4}$")


class Voucher(BaseModel):
    kind: Literal["voucher"] = "voucher"
    expires: date


class Line(BaseModel):
    sku: str
    count: int = Field(1, ge=1, le=99)
    parts: list["Line"] = []


class Order(BaseModel):
    id: UUID
    status: Status
    total: Decimal
    placed: datetime
    window: timedelta
    lines: list[Line]
    payment: Annotated[Card | Voucher, Field(discriminator="kind")]
    weights: dict[str, float]
    shelves: list[list[int]]
    is_gift: bool
    floor: int | None = 1
    sender: str = Field(alias="from")
    label: File | None = None
    notes: Any = None


class Ticket(BaseModel):
    customer: str
    region: str
    token: SecretStr


class Verdict(BaseModel):
    outcome: Literal["settled", "declined"]
    evidence: str


saved: list[Order] = []


@tool(idempotent=True)
async def save_order(input: Order) -> Order:
    """Saves an order."""
    saved.append(input)
    return input


@tool(read_only=True)
async def list_lines(sku: str, count: int = 2) -> AsyncIterator[Line]:
    """Yields ever larger lines."""
    for number in range(count):
        yield Line(sku=sku, count=number + 1)


@tool(scopes=["stock:read"])
def count_stock(line: Line) -> int:
    """Counts an item."""
    return 10 - line.count


@tool(requires_approval=lambda input: input.amount > 100, approval_scope="refunds:approve")
async def refund(amount: Decimal) -> Decimal:
    """Pays money back."""
    return amount


@tool(requires_approval=True)
async def close_store() -> None:
    """Closes the store."""


@tool(deduplicate=True)
async def pay(cents: int) -> int:
    """Pays a supplier."""
    return cents


@tool
async def greet(greeting: str, ticket: Inject[Ticket]) -> str:
    """Greets the customer."""
    return f"{greeting}, {ticket.customer} of {ticket.region} ({ticket.token.get_secret_value()})"


class OneCallModel(Model):
    """Makes the call that the input spells out, then answers with its result."""

    async def respond(self, request, on_text):
        last = request.messages[-1]
        if isinstance(last, ToolResult):
            text = Verdict(outcome="settled", evidence=last.content).model_dump_json()
            await on_text(text)
            return ModelReply(message=AssistantMessage(text))
        return ModelReply(message=AssistantMessage("", (ToolCall(*last.text.split(" ", 1)),)))


def authenticate(metadata, peer):
    return Principal("ada", scopes=metadata.get("scopes", "").split())


support = Agent(
    "support",
    "Settle it.",
    OneCallModel(),
    [greet, refund],
    context=Ticket,
    output=Verdict,
    scopes=["desk"],
)
parts = {
    "tools": [save_order, list_lines, count_stock, close_store, pay],
    "agents": [support],
    "authenticator": authenticate,
}
nested = App("nested_store", contract="nested.lock.json", **parts)
shared = App("shared_store", contract="shared.lock.json", shared_types=True, **parts)
