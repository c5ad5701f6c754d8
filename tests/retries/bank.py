"""Tools that write each effect to a file, and that a test can hold up or make fail."""

import asyncio
import os
from collections.abc import AsyncIterator
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

from pydantic import BaseModel, Field, SecretStr

from toolwire import Agent, App, Inject, Principal, ToolContext, ToolError, tool
from toolwire.models import ToolResult
from toolwire.testing import ScriptedModel, ToolCall


class Books:
    def __init__(self, folder):
        self.folder = Path(folder)
        (self.folder / "entries").touch()

    @property
    def entries(self):
        return (self.folder / "entries").read_text().splitlines()

    def write(self, entry):
        with (self.folder / "entries").open("a") as file:
            file.write(f"{entry}\n")

    def hold(self):
        (self.folder / "hold").touch()

    def release(self):
        (self.folder / "hold").unlink()

    async def wait(self):
        while (self.folder / "hold").exists():
            await asyncio.sleep(0.01)


class Payment(BaseModel):
    amount: Decimal = Decimal(1)
    card: SecretStr = SecretStr("")
    due: datetime | None = None
    labels: dict[str, int] = {}
    # What goes wrong: "refuse", "busy", "crash", "audit" or "forbidden".
    fault: str = ""


class Stamped(BaseModel):
    at: datetime = Field(default_factory=lambda: datetime.now(UTC))


async def _act(input, books, context):
    books.write(context.idempotency_key)
    await books.wait()
    if input.fault == "refuse":
        raise ToolError("No funds.", reason="NO_FUNDS")
    if input.fault == "busy" and len(books.entries) < 3:
        raise ToolError("The bank is busy.", retry_after=0.01)
    if input.fault == "crash":
        raise KeyError
    return f"receipt {len(books.entries)} secret"


@tool(deduplicate=True, max_concurrency=1, timeout=30, scopes=["pay"])
async def pay(input: Payment, books: Inject[Books], context: ToolContext) -> str:
    """Pays once for each key."""
    return await _act(input, books, context)


@tool
async def send(input: Payment, books: Inject[Books], context: ToolContext) -> str:
    """Is not safe to repeat."""
    return await _act(input, books, context)


@tool(idempotent=True)
async def store(input: Payment, books: Inject[Books], context: ToolContext) -> str:
    """Is safe to repeat."""
    return await _act(input, books, context)


@tool(read_only=True)
async def lines(books: Inject[Books]) -> AsyncIterator[int]:
    """Gives one line at once, and the next when it is let go."""
    books.write("lines")
    yield 1
    await books.wait()
    yield 2


@tool(deduplicate=True)
def stamp(input: Stamped, books: Inject[Books], context: ToolContext) -> float:
    """Has a default that differs each time."""
    books.write("stamp")
    return context.time_remaining()


async def oversee(call, call_next):
    call.pass_items()
    fault = getattr(call.input, "fault", "")
    if fault == "forbidden":
        raise ToolError("Not allowed.")
    output = await call_next()
    if fault == "audit":
        raise ToolError("The audit log is busy.", retry_after=0.01)
    if isinstance(output.get("result"), str):
        return {"result": output["result"].removesuffix(" secret")}
    return output


def identify(metadata, peer):
    subject, tenant, *scopes = metadata.get("x-who", "ada acme pay").split()
    return Principal(subject=subject, tenant=tenant, scopes=frozenset(scopes))


def turn(request):
    last = request.messages[-1]
    return last.content if isinstance(last, ToolResult) else ToolCall("pay")


def bank(books):
    payer = Agent("payer", "Pay.", ScriptedModel([turn] * 100), [pay])
    app = App(
        "test",
        tools=[send, store, lines, stamp],
        agents=[payer],
        middleware=[oversee],
        authenticator=identify,
    )
    app.provide_value(books)
    return app


if folder := os.environ.get("BANK_FOLDER"):
    app = bank(Books(folder))
