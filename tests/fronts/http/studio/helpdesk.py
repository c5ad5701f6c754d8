"""An app with a little of everything that Studio shows. Its model is a script."""

import asyncio
import json
from decimal import Decimal
from typing import Any, Literal

from pydantic import BaseModel, Field

from toolwire import Agent, App, ToolContext, ToolError, tool
from toolwire.models import (
    AssistantMessage,
    Model,
    ModelReply,
    ToolCall,
    ToolResult,
    Usage,
    UserMessage,
)


class Item(BaseModel):
    sku: str = Field(description="The product's code, such as LAMP-2.")
    quantity: int = Field(default=1, ge=1, le=99)


class Address(BaseModel):
    city: str
    forward_to: "Address | None" = None


class Order(BaseModel):
    customer_id: int = Field(description="The customer's number.")
    items: list[Item] = Field(min_length=1)
    shipping: Literal["standard", "express"] = "standard"
    gift: bool = False
    address: Address | None = Field(default=None, description="If not the customer's own.")
    discount: Decimal | None = None
    labels: dict[str, int] = {}


@tool(idempotent=True)
async def place_order(order: Order) -> Order:
    """Places an order, and returns it as it was understood."""
    return order


@tool(read_only=True)
async def find_order(order_id: int, context: ToolContext) -> dict[str, Any]:
    """Looks up an order by its number."""
    context.report_progress("Searching the warehouse", 0.5)
    await asyncio.sleep(0.25 if order_id else 600)
    return {"order_id": order_id, "status": "damaged in transit", "total": "49.90"}


@tool(read_only=True)
async def refund_policy(topic: str) -> str:
    """Quotes the refund policy on a topic."""
    await asyncio.sleep(0.12)
    if topic != "damage":
        raise ToolError(f"The policy says nothing of {topic}.", reason="TOPIC_NOT_FOUND")
    return "Damaged goods are refunded in full."


@tool(requires_approval=True)
async def refund(order_id: int, amount: Decimal) -> str:
    """Pays an order back."""
    await asyncio.sleep(0.1)
    return f"Refunded €{amount}."


@tool(requires_approval=True, approval_scope="accounts")
async def close_account(name: str) -> str:
    """Closes an account."""
    return "Closed."


@tool(read_only=True)
async def echo(text: str) -> str:
    """Repeats <b>any</b> text."""
    return text


class Clerk(Model):
    """Acts on the input's last word: an order to look up or refund, or an account to close."""

    provider, name = "scripted", "clerk"

    async def respond(self, request, on_text):
        said = [m.text for m in request.messages if isinstance(m, UserMessage)]
        last, number = request.messages[-1], said[-1].split()[-1].strip(".?")
        text, calls = "", {}
        if said[-1].startswith("Close") and not isinstance(last, ToolResult):
            calls = {"close_account": {"name": number}}
        elif not number.isdigit():
            text = f"You have said: {' | '.join(said)}"
        elif not isinstance(last, ToolResult):
            calls = {"find_order": {"order_id": int(number)}, "refund_policy": {"topic": "damage"}}
        elif "Damaged goods" not in last.content:
            text = f"The refund's outcome: {last.content}"
        else:
            text = f"Order {number} was damaged in transit, so the policy allows a full refund."
            if "refund" in said[-1]:
                calls = {"refund": {"order_id": int(number), "amount": "49.90"}}
        await asyncio.sleep(0.15)
        for word in text.split():
            await on_text(f"{word} ")
            await asyncio.sleep(0.01)
        asked = tuple(ToolCall(name, json.dumps(arguments)) for name, arguments in calls.items())
        usage = Usage(input_tokens=600, output_tokens=40)
        return ModelReply(message=AssistantMessage(text, asked), usage=usage)


support = Agent(
    name="support",
    description="Answers questions about orders, and refunds them with approval.",
    instructions="Help the customer.",
    model=Clerk(),
    tools=[find_order, refund_policy, refund, close_account],
)
app = App("helpdesk", tools=[place_order, echo], agents=[support])
