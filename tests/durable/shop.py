"""An app whose every step can be watched and held from outside its process, through files.

The input is the model's plan: a word is a turn, and "+" joins the calls of one turn. A call is a
tool's name, then perhaps "=" and an order. The answer lists what the calls returned.
"""

import asyncio
import json
import os
import threading
import zlib
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, SecretStr

from toolwire import Agent, App, File, Inject, Principal, ToolContext, tool
from toolwire.models import (
    AssistantMessage,
    Model,
    ModelReply,
    ToolCall,
    ToolResult,
    Usage,
    UserMessage,
)


class Floor:
    """Where the app notes each step that it begins, and where a test holds steps up."""

    def __init__(self, folder):
        self.folder = Path(folder)
        (self.folder / "steps").touch()

    def steps(self, name):
        lines = (self.folder / "steps").read_text().splitlines(keepends=True)
        steps = [json.loads(line) for line in lines if line.endswith("\n")]
        return [step for step in steps if step["name"] == name]

    def hold(self, *names):
        for name in names:
            (self.folder / f"hold-{name}").touch()

    def release(self):
        for file in self.folder.glob("hold-*"):
            file.unlink()

    def block_once(self):
        """Never returns in the first process that calls it."""
        with suppress(FileExistsError):
            (self.folder / "blocked").touch(exist_ok=False)
            threading.Event().wait()

    async def enter(self, name, **facts):
        with (self.folder / "steps").open("a") as steps:
            steps.write(json.dumps({"name": name, "pid": os.getpid(), **facts}) + "\n")
        while (self.folder / f"hold-{name}").exists():
            await asyncio.sleep(0.02)


class Planner(Model):
    def __init__(self, floor):
        self._floor = floor
        self.requests = []

    async def respond(self, request, on_text):
        self.requests.append(request)
        start = max(i for i, m in enumerate(request.messages) if isinstance(m, UserMessage))
        input, *since = request.messages[start:]
        plan = input.text.partition("#")[0].split()
        turn = sum(isinstance(message, AssistantMessage) for message in since)
        if turn < len(plan):
            await self._floor.enter("plan")
            message = AssistantMessage("", tuple(map(_call, plan[turn].split("+"))), "reasoning")
        else:
            results = " ".join(_gist(m) for m in since if isinstance(m, ToolResult))
            await on_text("Done: ")
            await self._floor.enter("answer", files=_files(request.messages))
            await on_text(results or "nothing")
            message = AssistantMessage(f"Done: {results or 'nothing'}", (), "reasoning")
        return ModelReply(message=message, usage=Usage(10, 1))


def _call(word):
    name, _, order = word.partition("=")
    if name == "helper":
        return ToolCall(name, json.dumps({"input": order}))
    return ToolCall(name, order if order[:1] in ("{", "[") else json.dumps({"order": order or "1"}))


def _files(messages):
    files = (file for message in messages for file in getattr(message, "files", ()))
    return [[file.name, zlib.crc32(file.data)] for file in files]


def _gist(result):
    content = json.loads(result.content)
    return content["error"]["code"] if result.is_error else str(content.get("result", content))


def act_as_told(metadata, peer):
    """`x-who` is "subject tenant scope scope..."."""
    subject, tenant, *scopes = metadata.get("x-who", "ada acme").split()
    claims = {"plan": "gold", "access_token": "hunter2"}
    return None if subject == "stranger" else Principal(subject, tenant, scopes, claims)


class Ticket(BaseModel):
    customer: str
    token: SecretStr


def shop(floor, name="shop"):
    def make(name, **options):
        @tool(name=name, description=f"Does the {name}.", **options)
        async def work(order: str, context: ToolContext) -> str:
            context.report_progress("Working.", 0.5)
            who = context.principal
            await floor.enter(
                name,
                order=order,
                call_id=context.call_id,
                key=context.idempotency_key,
                who=[who.subject, who.tenant, sorted(who.scopes), who.claims],
            )
            return f"{name}-{order}"

        return work

    @tool(description="Reads the ticket.")
    async def read(order: str, ticket: Inject[Ticket]) -> str:
        await floor.enter("read", token=ticket.token.get_secret_value())
        customer, ticket.customer = ticket.customer, "changed"
        return customer

    @tool(description="Scans a page of as many bytes as the order says.")
    async def scan(order: str) -> list[File]:
        await floor.enter("scan")
        return [File(b"\xff" * int(order), "image/png", "scan.png")]

    tools = [
        make("pack"),
        make("charge"),
        make("press", max_concurrency=1),
        make("doom", requires_approval=lambda input: os._exit(70)),
        make("stall", requires_approval=lambda input: bool(floor.block_once())),
        make("look", read_only=True),
        make("label", idempotent=True),
        make("refund", requires_approval=True),
        make("wire", requires_approval=True, approval_scope="finance"),
        make("discount", requires_approval=lambda input: input.order == "big"),
        make("audit", requires_approval=True, scopes=["auditor"]),
    ]
    helper = Agent("helper", "", Planner(floor), tools[:1])
    model = Planner(floor)
    clerk = Agent("clerk", "Mind the shop.", model, [*tools, helper.as_tool()])
    desk = Agent("desk", "Mind the desk.", model, [*tools, read, scan], context=Ticket)
    app = App(name, tools=[make("hidden")], agents=[clerk, desk], authenticator=act_as_told)
    return app, model


if folder := os.environ.get("SHOP_FOLDER"):
    app, _ = shop(Floor(folder))
