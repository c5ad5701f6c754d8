"""An app that uses every part of the lock's format. Its lock was written at version 1.

Never write that lock again: users hold files like it, and each release must open them as they are.
"""

import enum
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from toolwire import App, tool


class Speed(enum.IntEnum):
    STANDARD = 0
    EXPRESS = 1


class Card(BaseModel):
    kind: Literal["card"]
    token: bytes


class Invoice(BaseModel, extra="allow"):
    kind: Literal["invoice"]
    due_in: timedelta


class Line(BaseModel):
    price: Decimal = Field(gt=0, decimal_places=2)
    size: Literal["small", "extra large"] = "small"
    parts: list["Line"] = []


class Order(BaseModel):
    customer_id: str = Field(alias="customerId", pattern="^C-")
    lines: list[Line] = Field(min_length=1)
    payment: Annotated[Card | Invoice, Field(discriminator="kind")]
    speed: Speed = Speed.STANDARD
    discount: float | None = 0.1
    labels: dict[str, list[str | None]] | None = None
    reference: int | tuple[str, int] = 0
    not_before: datetime | None = None


@tool
async def place_order(order: Order) -> dict[str, int]:
    """Places an order."""
    return {"lines": len(order.lines)}


app = App("shop", tools=[place_order], contract="toolwire.lock.json")
