"""Serves the tools over MCP's two transports."""

from typing import TextIO

import anyio
from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.types import Message, Scope, Send

from toolwire.mcp.tools import tool_server
from toolwire.runtime import Runtime
from toolwire.tooling.call import Caller


async def answer_http(
    runtime: Runtime, caller: Caller, scope: Scope, body: bytes, send: Send
) -> None:
    """Answers one request that is already admitted.

    Nothing outlives it. So any replica can take the next, and cancelling it cancels its call.
    """
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def receive() -> Message:
        if not unread:
            await anyio.sleep_forever()
        return unread.pop()

    manager = StreamableHTTPSessionManager(
        tool_server(runtime, caller),
        stateless=True,
        max_request_body_size=runtime.settings.max_message_bytes,
    )
    async with manager.run():
        await manager.handle_request(scope, receive, send)


async def serve_streams(runtime: Runtime, caller: Caller, input: TextIO, output: TextIO) -> None:
    """Serves until the input ends."""
    server = tool_server(runtime, caller)
    async with stdio_server(anyio.wrap_file(input), anyio.wrap_file(output)) as (reader, writer):
        await server.run(reader, writer, server.create_initialization_options())
