import asyncio
import json

from toolwire import Agent, App, Principal, ToolContext, tool
from toolwire.testing import ScriptedModel

BIG = 2**53 + 1


@tool(read_only=True)
async def successor(number: int) -> int:
    """Adds one."""
    return number + 1


@tool
async def whoami(principal: Principal, context: ToolContext) -> dict[str, str]:
    """Names the caller."""
    return {"subject": principal.subject, "key": context.idempotency_key}


class Waiter:
    """A tool that waits until it is released, and says what became of it."""

    def __init__(self):
        self.started, self.released, self.cancelled = (asyncio.Event() for _ in range(3))

        @tool
        async def wait(context: ToolContext) -> str:
            """Waits."""
            context.report_progress("Halfway there", 0.5)
            self.started.set()
            try:
                await self.released.wait()
            except asyncio.CancelledError:
                self.cancelled.set()
                raise
            return "released"

        self.tool = wait


def agent_app(turns, *tools):
    model = ScriptedModel(turns)
    app = App("test", agents=[Agent(name="agent", instructions="Help.", model=model, tools=tools)])
    app.model = model
    return app


def events_in(response):
    return [
        json.loads(line[6:]) for line in response.text.splitlines() if line.startswith("data: ")
    ]


async def events_from(response):
    async for line in response.aiter_lines():
        if line.startswith("data: "):
            yield json.loads(line[6:])


def error_of(response):
    error = response.json()["error"]
    return response.status_code, error["code"], error["reason"]
