"""An MCP server that lists and calls an app's tools for one caller."""

import json
from dataclasses import asdict, replace
from typing import Any

import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError

from toolwire.errors import Code, Failure
from toolwire.mcp.progress import reporting_progress
from toolwire.runtime import Runtime
from toolwire.tooling.call import Call, Caller
from toolwire.tooling.definition import ToolDefinition

Context = ServerRequestContext[Any]

# MCP makes these errors of the protocol. Any other failure is a result, for the model to read.
_UNKNOWN_TOOL = {Code.TOOL_NAME_REQUIRED, Code.TOOL_NOT_FOUND}


def tool_server(runtime: Runtime, caller: Caller) -> Server[Any]:
    invoker = runtime.invoker
    # MCP has no way to record a decision, so a tool that may need one is out of reach.
    toolbox = {k: tool for k, tool in invoker.tools.items() if not tool.options.requires_approval}

    async def list_tools(_: Context, __: object) -> types.ListToolsResult:
        tools = sorted(invoker.visible(caller.principal, toolbox), key=lambda t: t.name.lower())
        return types.ListToolsResult(tools=[_describe(tool) for tool in tools])

    async def call_tool(
        context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        arguments = json.dumps(params.arguments or {})
        call = Call(params.name, arguments, replace(caller, lanes={}), toolbox=toolbox)
        call.idempotency_key = caller.idempotency_key
        try:
            async with reporting_progress(context.session) as call.on_progress:
                output = await invoker.invoke(call)
        except Failure as failure:
            if failure.code in _UNKNOWN_TOOL:
                raise MCPError(types.INVALID_PARAMS, failure.message, _plain(failure)) from None
            text = json.dumps({"error": _plain(failure)}, ensure_ascii=False)
            return types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)
        return types.CallToolResult(
            content=[types.TextContent(text=output)], structured_content=json.loads(output)
        )

    return Server(
        runtime.app.name,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        # No argument travels in a header. Unless told so, the SDK lists the tools for each call.
        get_tool_input_schema=lambda _: None,
    )


def _describe(tool: ToolDefinition) -> types.Tool:
    options = tool.options
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.input.schema,
        output_schema=tool.output.schema,
        annotations=types.ToolAnnotations(
            read_only_hint=options.read_only,
            idempotent_hint=options.is_repeatable,
            destructive_hint=not options.read_only,
        ),
    )


def _plain(failure: Failure) -> dict[str, Any]:
    error: dict[str, Any] = {
        "code": failure.code.value,
        "reason": failure.reason,
        "message": failure.message,
        "violations": [asdict(violation) for violation in failure.violations],
    }
    if failure.retry_after is not None:
        error["retry_after"] = f"{round(failure.retry_after, 3)}s"
    return error
