"""toolwire.v1.RunService."""

import base64
import math
import re
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import TYPE_CHECKING

from toolwire.durable.records import Answer, ClientTool, Run, RunFilter, RunRequest, State
from toolwire.errors import Code, Failure, ToolError
from toolwire.rpc.convert import event_to_wire, limits_from_wire, plain
from toolwire.rpc.paging import bad_token, page_size
from toolwire.rpc.routing import Handler
from toolwire.runtime import Runtime
from toolwire.settings import RESPONSE_BYTES
from toolwire.tooling.call import Caller
from toolwire_client import v1
from toolwire_client.v1 import runs_pb2

if TYPE_CHECKING:
    from toolwire.durable.runs import DurableRuns

_STATES: dict[int, State | None] = {
    v1.RunState.RUN_STATE_UNSPECIFIED: None,
    v1.RunState.RUN_STATE_RUNNING: "running",
    v1.RunState.RUN_STATE_WAITING: "waiting",
    v1.RunState.RUN_STATE_COMPLETED: "completed",
    v1.RunState.RUN_STATE_FAILED: "failed",
    v1.RunState.RUN_STATE_CANCELLED: "cancelled",
}


class RunService:
    descriptor = runs_pb2.DESCRIPTOR.services_by_name["RunService"]

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    def handlers(self) -> dict[str, Handler]:
        return {
            "StartRun": self.start_run,
            "WatchRun": self.watch_run,
            "GetRun": self.get_run,
            "ListRuns": self.list_runs,
            "CancelRun": self.cancel_run,
            "ResolveToolCall": self.resolve_tool_call,
            "GetConversation": self.get_conversation,
            "DeleteConversation": self.delete_conversation,
        }

    @property
    def _runs(self) -> "DurableRuns":
        if self._runtime.durable is None:
            raise Failure(
                Code.DATABASE_REQUIRED,
                "This server stores no runs. Install the durable extra, and start it with "
                "--database sqlite:///toolwire.db or --database postgresql://...",
            )
        return self._runtime.durable

    async def start_run(self, request: v1.StartRunRequest, caller: Caller) -> v1.Run:
        asked = RunRequest(
            agent=request.agent,
            input=request.input,
            conversation_id=request.conversation_id,
            request_id=request.request_id,
            client_tools=tuple(
                ClientTool(tool.name, tool.description, tool.input_schema_json)
                for tool in request.client_tools
            ),
            limits=limits_from_wire(request.limits),
        )
        return _run_to_wire(await self._runs.start(asked, caller.principal))

    async def watch_run(
        self, request: v1.WatchRunRequest, caller: Caller
    ) -> AsyncGenerator[v1.RunEvent, None]:
        events = self._runs.watch(request.run_id, request.after_sequence, caller.principal)
        async with aclosing(events):
            async for event in events:
                yield event_to_wire(event)

    async def get_run(self, request: v1.GetRunRequest, caller: Caller) -> v1.Run:
        return _run_to_wire(await self._runs.get(request.run_id, caller.principal))

    async def list_runs(self, request: v1.ListRunsRequest, caller: Caller) -> v1.ListRunsResponse:
        if request.state not in _STATES:
            raise Failure(Code.INVALID_REQUEST, "state is not one that this server knows.")
        wanted = RunFilter(
            state=_STATES[request.state],
            agent=request.agent,
            conversation_id=request.conversation_id,
            resolvable=request.resolvable,
        )
        size, last = page_size(request), _position(request.page_token)
        response, room = v1.ListRunsResponse(), RESPONSE_BYTES
        for run, position in await self._runs.page(wanted, last, size + 1, caller.principal):
            message = _run_to_wire(run)
            room -= message.ByteSize()
            if len(response.runs) == size or (response.runs and room < 0):
                response.next_page_token = _token(last)
                break
            response.runs.append(message)
            last = position
        return response

    async def cancel_run(self, request: v1.CancelRunRequest, caller: Caller) -> v1.Run:
        return _run_to_wire(await self._runs.cancel(request.run_id, caller.principal))

    async def resolve_tool_call(self, request: v1.ResolveToolCallRequest, caller: Caller) -> v1.Run:
        runs, principal = self._runs, caller.principal
        run = await runs.resolve(request.run_id, request.call_id, _answer(request), principal)
        return _run_to_wire(run)

    async def get_conversation(
        self, request: v1.GetConversationRequest, caller: Caller
    ) -> v1.Conversation:
        found = await self._runs.conversation(request.conversation_id, caller.principal)
        return v1.Conversation(
            conversation_id=found.conversation_id,
            messages=plain(found.messages),
            active_run=_run_to_wire(found.active_run) if found.active_run else None,
        )

    async def delete_conversation(
        self, request: v1.DeleteConversationRequest, caller: Caller
    ) -> v1.DeleteConversationResponse:
        await self._runs.delete_conversation(request.conversation_id, caller.principal)
        return v1.DeleteConversationResponse()


def _run_to_wire(run: Run) -> v1.Run:
    return v1.Run(**plain(run) | {"state": f"RUN_STATE_{run.state.upper()}"})


def _answer(request: v1.ResolveToolCallRequest) -> Answer:
    match request.WhichOneof("resolution"):
        case "approve":
            return Answer("DECISION_APPROVED", None)
        case "deny":
            message = f"The call was denied, so nothing ran. {request.deny.message}".strip()
            return Answer("DECISION_DENIED", Failure(Code.TOOL_CALL_DENIED, message))
        case "output_json":
            return Answer("DECISION_ANSWERED", request.output_json)
        case "error":
            message = request.error.message or "The tool failed."
            try:
                return Answer("DECISION_ANSWERED", ToolError(message, request.error.reason or None))
            except ValueError as error:
                raise Failure(Code.INVALID_REQUEST, f"error.{error}") from None
    raise Failure(Code.INVALID_REQUEST, "Set one of approve, deny, output_json and error.")


def _token(position: tuple[float, str]) -> str:
    return base64.urlsafe_b64encode(f"{position[0]!r} {position[1]}".encode()).decode()


def _position(token: str) -> tuple[float, str]:
    if not token:
        return math.inf, ""
    try:
        match = re.fullmatch(r"([0-9]+\.[0-9]+) (\w+)", base64.urlsafe_b64decode(token).decode())
    except ValueError:
        match = None
    if match is None:
        raise bad_token()
    return float(match[1]), match[2]
