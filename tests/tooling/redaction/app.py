"""Kinds of tool that each give a marker. REDACT says whether middleware hides it."""

import asyncio
import json
import os
from collections.abc import AsyncIterator, Iterator
from pathlib import Path

from pydantic import BaseModel

from toolwire import Agent, App, McpTools, tool
from toolwire.models import AssistantMessage, Model, ModelReply, ToolCall, ToolResult

MARKER = "4111-1111-1111-1111"
FOLDER = Path(os.environ.get("FOLDER", ""))


def note(name, text):
    with (FOLDER / name).open("a") as file:
        file.write(f"{text}\n")


class Card(BaseModel):
    number: str


@tool
def card() -> Card:
    """Shows the card."""
    return Card(number=MARKER)


@tool
def cards() -> Iterator[Card]:
    """Lists the cards."""
    yield from [Card(number="none"), Card(number=MARKER)]


@tool
async def numbers() -> AsyncIterator[str]:
    """Lists the cards' numbers."""
    yield MARKER


class Parrot(Model):
    """Calls the tools that the input names, and answers with what they gave."""

    async def respond(self, request, on_text):
        note("requests", request)
        if not (results := [m.content for m in request.messages if isinstance(m, ToolResult)]):
            names = request.messages[0].text.split()
            calls = [ToolCall(n, '{"input": "card"}' if n == "helper" else "{}") for n in names]
            return ModelReply(message=AssistantMessage(tool_calls=tuple(calls)))
        while (FOLDER / "hold").exists():
            await asyncio.sleep(0.02)
        await on_text(text := " ".join(results))
        return ModelReply(message=AssistantMessage(text))


def mask(value):
    text = json.dumps(value)
    return json.loads(text.replace(MARKER, "[card]") if os.environ["REDACT"] else text)


async def redact(call, call_next):
    note("middleware", call.name)
    if call.name == "cards":  # The other generator's items are held.
        call.map_items(mask)
    return mask(await call_next())


async def count(request, call_next):
    note("middleware", "model")
    return await call_next(request)


plain = App("plain", tools=[card])
tools = [card, cards, numbers, Agent("helper", "", Parrot(), [card]).as_tool()]
if url := os.environ.get("MOUNTED"):
    tools.append(McpTools(url=url, prefix="mounted_"))
agent = Agent("agent", "", Parrot(), tools, model_middleware=[count])
app = App("wallet", agents=[agent], middleware=[redact])
