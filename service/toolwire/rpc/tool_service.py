"""toolwire.v1.ToolService."""

import asyncio
from datetime import timedelta

from toolwire.contract.model import Contract
from toolwire.errors import Code, Failure
from toolwire.rpc.convert import error_to_wire
from toolwire.rpc.paging import page
from toolwire.rpc.routing import Handler
from toolwire.runtime import Runtime
from toolwire.schema.output import too_large
from toolwire.settings import RESPONSE_BYTES
from toolwire.text import shorten, to_json
from toolwire.tooling.call import Call, Caller, Toolbox
from toolwire.tooling.definition import ToolDefinition, name_key
from toolwire_client import v1
from toolwire_client.v1 import tools_pb2

# How many of a batch's calls run at a time.
_BATCH_WIDTH = 32
# The room kept for each result of a batch, enough for its id and a short error.
_RESULT_BYTES = 384


class ToolService:
    descriptor = tools_pb2.DESCRIPTOR.services_by_name["ToolService"]

    def __init__(self, runtime: Runtime, contract: Contract | None = None) -> None:
        """`contract` is that of the typed service, where one is served beside this."""
        self._runtime = runtime
        self._contract = contract
        self._invoker = runtime.invoker

    def handlers(self) -> dict[str, Handler]:
        return {
            "ListTools": self.list_tools,
            "GetTool": self.get_tool,
            "InvokeTool": self.invoke_tool,
            "BatchInvokeTools": self.batch_invoke_tools,
        }

    async def list_tools(
        self, request: v1.ListToolsRequest, caller: Caller
    ) -> v1.ListToolsResponse:
        visible = self._invoker.visible(caller.principal, self._toolbox(request.agent, caller))
        visible.sort(key=lambda tool: tool.name.lower())
        tools, token = page(visible, self._describe, request)
        return v1.ListToolsResponse(tools=tools, next_page_token=token)

    async def get_tool(self, request: v1.GetToolRequest, caller: Caller) -> v1.Tool:
        return self._describe(self._invoker.resolve(request.name, caller.principal))

    async def invoke_tool(
        self, request: v1.InvokeToolRequest, caller: Caller
    ) -> v1.InvokeToolResponse:
        call = Call(request.name, request.arguments_json, caller)
        call.idempotency_key = caller.idempotency_key
        call.toolbox = self._toolbox(request.agent, caller)
        output = await self._invoker.invoke(call)
        return v1.InvokeToolResponse(call_id=call.call_id, output_json=output)

    async def batch_invoke_tools(
        self, batch: v1.BatchInvokeToolsRequest, caller: Caller
    ) -> v1.BatchInvokeToolsResponse:
        count, limit = len(batch.requests), self._runtime.settings.max_batch_length
        if count > limit:
            message = f"The batch has {count} calls; the limit is {limit}. Split it."
            raise Failure(Code.INVALID_REQUEST, message, reason="BATCH_TOO_LONG")
        response = v1.BatchInvokeToolsResponse()
        results = [response.results.add() for _ in range(count)]
        room = _Room(RESPONSE_BYTES - count * _RESULT_BYTES)
        pending = enumerate(batch.requests)

        async def work() -> None:
            for index, request in pending:
                call = Call(
                    request.name, request.arguments_json, caller, on_output=room.take_output
                )
                # One key for them all would make two different calls look like a retry.
                call.idempotency_key = (
                    caller.idempotency_key and f"{caller.idempotency_key}/{index}"
                )
                results[index].call_id = call.call_id
                try:
                    call.toolbox = self._toolbox(request.agent, caller)
                    results[index].output_json = await self._invoker.invoke(call)
                except Failure as failure:
                    results[index].error.CopyFrom(room.fit(error_to_wire(failure)))

        async with asyncio.TaskGroup() as group:
            for _ in range(min(count, _BATCH_WIDTH)):
                group.create_task(work())
        return response

    def _toolbox(self, agent: str, caller: Caller) -> Toolbox | None:
        return self._runtime.runner.resolve(agent, caller.principal).tools if agent else None

    def _describe(self, tool: ToolDefinition) -> v1.Tool:
        return v1.Tool(
            name=tool.name,
            description=tool.description,
            input_schema_json=to_json(tool.input.schema),
            output_schema_json=to_json(tool.output.schema),
            read_only=tool.options.read_only,
            idempotent=tool.options.is_repeatable,
            requires_approval=bool(tool.options.requires_approval),
            scopes=sorted(tool.options.scopes),
            timeout=timedelta(seconds=self._invoker.timeout_of(tool)),
            typed_method=self._contract.path_of(name_key(tool.name)) if self._contract else "",
        )


class _Room:
    """What is left of the size of a batch's response."""

    def __init__(self, size: int) -> None:
        self._left = size

    def take_output(self, output: str) -> None:
        if (size := len(output.encode())) > self._left:
            raise too_large(
                "The batch's response has no room for this output. Call the tool alone."
            )
        self._left -= size

    def fit(self, error: v1.Error) -> v1.Error:
        if error.ByteSize() <= self._left:
            self._left -= error.ByteSize()
        else:
            error.message = shorten(error.message, 200)
            error.ClearField("violations")
        return error
