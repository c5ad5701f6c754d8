"""The app whose runs and calls are in sqlite.sql and postgresql.sql, and what was asked of it.

An input is the model's plan: a word is a turn, and "+" joins the calls of one turn. The answer
lists what the calls returned.
"""

import asyncio
import json
from decimal import Decimal

from pydantic import BaseModel, SecretStr

from toolwire import Agent, App, File, Inject, Principal, ToolContext, ToolError, tool
from toolwire.models import (
    AssistantMessage,
    Model,
    ModelError,
    ModelReply,
    ToolCall,
    ToolResult,
    Usage,
    UserMessage,
)
from toolwire_client import v1

PHOTO = File(b"\x89PNG\r\n\x1a\n\x00\xff", "image/png", "parcel.png")
NOTE = File("Größe: 3\n".encode(), "text/plain", "note.txt")
SCAN = File(b"%PDF-\x00\xfe", "application/pdf", "scan.pdf")

RUNS = {
    "approval": {"agent": "clerk", "input": "look refund", "request_id": "approval"},
    "half-way": {"agent": "clerk", "input": "pack+label+charge", "request_id": "half-way"},
    "files": {
        "agent": "clerk",
        "input": "scan",
        "request_id": "files",
        "conversation_id": "parcel",
        "files": [PHOTO, NOTE],
    },
    "secret": {
        "agent": "desk",
        "input": "locate unlock",
        "request_id": "secret",
        "context": {"customer": "Zoë", "token": "open-sesame"},
        "client_tools": [v1.ClientTool(name="locate", description="Gives the city.")],
        "limits": v1.RunLimits(max_turns=7, timeout={"seconds": 200}),
        "include_inner_events": True,
    },
    "retried": {"agent": "flaky", "input": "missing", "request_id": "retried"},
}
PAYMENT = {"name": "pay", "arguments": {"amount": "12.50"}, "idempotency_key": "invoice-1"}
BOUNCED = {"name": "pay", "arguments": {"amount": "9000"}, "idempotency_key": "invoice-2"}


class Desk:
    """What the app has done in this process. If it `hangs`, label and charge never return."""

    def __init__(self, hangs=False):
        self.hangs = hangs
        self.calls = []
        self.requests = []


class Ticket(BaseModel):
    customer: str
    token: SecretStr


class Planner(Model):
    def __init__(self, desk, failures=0):
        self._desk, self._failures = desk, failures

    async def respond(self, request, on_text):
        self._desk.requests.append(request)
        if self._failures:
            self._failures -= 1
            raise ModelError("The model is busy.", retryable=True, retry_after=0.25)
        start = max(i for i, m in enumerate(request.messages) if isinstance(m, UserMessage))
        input, *since = request.messages[start:]
        if plan := input.text.split()[sum(isinstance(m, AssistantMessage) for m in since) :]:
            calls = tuple(ToolCall(name, '{"order":"A-7"}') for name in plan[0].split("+"))
            message = AssistantMessage("", calls, "reasoning")
        else:
            message = AssistantMessage("; ".join(_gist(m) for m in since if type(m) is ToolResult))
            await on_text(message.text)
        return ModelReply(message=message, usage=Usage(10, 1))


def _gist(result):
    content = json.loads(result.content)
    return content["error"]["code"] if result.is_error else str(content["result"])


def authenticate(metadata, peer):
    if metadata.get("who") == "grace":
        return Principal("grace", "acme", ["finance"])
    return Principal("ada", "acme", ["orders"], {"plan": "gold"})


def shop(desk):
    def work(name, can_hang=False, **options):
        async def run(order: str, context: ToolContext) -> str:
            desk.calls.append((name, context.call_id, context.principal))
            context.report_progress("Working.", 0.5)
            if can_hang and desk.hangs:
                await asyncio.Event().wait()
            return f"{name} {order}"

        return tool(run, name=name, description=f"Does the {name}.", **options)

    @tool
    async def scan(order: str) -> list[File]:
        """Scans the order's papers."""
        return [SCAN]

    @tool
    async def unlock(order: str, ticket: Inject[Ticket]) -> str:
        """Opens the customer's locker."""
        desk.calls.append(("unlock", ticket.token.get_secret_value()))
        return f"unlock for {ticket.customer}"

    @tool(deduplicate=True)
    async def pay(amount: Decimal) -> str:
        """Pays an invoice."""
        desk.calls.append(("pay", amount))
        if amount > 100:
            raise ToolError("The account has too little.", reason="NO_FUNDS")
        return f"Paid {amount}."

    tools = [
        work("look", read_only=True),
        work("refund", scopes=["orders"], requires_approval=True, approval_scope="finance"),
        work("pack"),
        work("label", can_hang=True, idempotent=True),
        work("charge", can_hang=True),
        scan,
    ]
    agents = [
        Agent("clerk", "Mind the shop.", Planner(desk), tools),
        Agent("desk", "Mind the desk.", Planner(desk), [unlock], context=Ticket),
        Agent("flaky", "Mind the shop.", Planner(desk, failures=1), tools),
    ]
    return App("shop", tools=[pay], agents=agents, authenticator=authenticate)
