"""Calls that wait for a caller: for an approval, or for the result of a tool that it lends."""

import asyncio
import json
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from pydantic.json_schema import GenerateJsonSchema

from toolwire.agents.events import ToolCallWaiting, WaitKind
from toolwire.durable.storage.journal import Journal
from toolwire.durable.storage.records import Answer, ClientTool
from toolwire.errors import Code, Failure, Violation
from toolwire.schema import json_text
from toolwire.schema.shapes import Schema
from toolwire.tooling.call import ActiveCall
from toolwire.tooling.definition import ToolDefinition, ToolOptions, name_key


class Waits:
    def __init__(self, journal: Journal, timeout: float) -> None:
        self._journal = journal
        self._timeout = timeout
        self._answers: dict[str, Answer] = {}
        self._answered: defaultdict[str, asyncio.Event] = defaultdict(asyncio.Event)

    def hear(self, answers: Mapping[str, Answer]) -> None:
        self._answers |= answers
        for call_id in answers:
            self._answered[call_id].set()

    def lent_tool(self, tool: ClientTool) -> ToolDefinition:
        async def ask_client(call: ActiveCall) -> str | None:
            return await self.answer_to(call, "WAIT_KIND_CLIENT_RESULT")

        return ToolDefinition(
            name=tool.name,
            description=tool.description,
            options=ToolOptions(),
            input=AnyObject(tool.input_schema_json),
            output=AnyObject(),
            handler=ask_client,
            is_hosted=False,
        )

    async def answer_to(self, call: ActiveCall, kind: WaitKind) -> str | None:
        """Returns the client's output, or None for an approval. Raises any other answer."""
        call_id, arguments = call.request.call_id, call.request.arguments.as_json().strip() or "{}"
        if (waiting := self._journal.waits.get(call_id)) is None:
            scope = call.tool.options.approval_scope or ""
            expiry = datetime.now(UTC) + timedelta(seconds=self._timeout)
            waiting = ToolCallWaiting(call_id, call.tool.name, arguments, kind, scope, expiry)
            self._journal.put(waiting)
        asked = name_key(waiting.tool_name), waiting.arguments_json
        if asked != (name_key(call.tool.name), arguments):
            message = "The answer on record is for another call, so nothing ran."
            raise Failure(Code.TOOL_CALL_DENIED, message)
        await self._journal.flush()
        await self._until_answered(waiting)
        if isinstance(outcome := self._answers[call_id].outcome, Failure):
            raise outcome
        return outcome

    async def _until_answered(self, waiting: ToolCallWaiting) -> None:
        answered = self._answered[waiting.call_id]
        with suppress(TimeoutError):
            async with asyncio.timeout((waiting.expire_time - datetime.now(UTC)).total_seconds()):
                await answered.wait()
        if not answered.is_set():
            message = "Nobody answered in time, so the call was not made."
            denial = Failure(Code.TOOL_CALL_DENIED, message, reason="WAIT_EXPIRED")
            # An answer that got in first stands, so the result is read back like any other.
            await self._journal.expire(waiting.call_id, Answer("DECISION_EXPIRED", denial))
            await answered.wait()


class AnyObject:
    """Both codecs of a lent tool. Its JSON passes as text, and its caller checks the schema."""

    def __init__(self, schema_json: str = "") -> None:
        text = json_text.without_mark(schema_json.strip()) or '{"properties":{}}'
        self.schema: Schema = {"type": "object"} | json.loads(text)

    def schema_from(self, generator: type[GenerateJsonSchema]) -> Schema:
        return self.schema

    def bind(self, arguments_json: str, max_depth: int) -> str:
        if fault := json_text.object_fault(arguments_json):
            violations = [Violation("", fault)]
            raise Failure(Code.TOOL_INPUT_INVALID, f"Bad arguments. {fault}", violations=violations)
        return arguments_json

    def serialise(self, value: str, max_bytes: int) -> str:
        return value  # It was checked when the caller sent it.
