"""The official MCP client, joined by pipes to a server in this process."""

import asyncio
import os
from contextlib import asynccontextmanager, nullcontext

import anyio
import mcp
from mcp.server.stdio import stdio_server

from toolwire.api.dispatch import Api
from toolwire.app import open_app
from toolwire.fronts.mcp import serve_streams
from toolwire.runtime import Runtime
from toolwire.settings import Settings


def _pipe():
    reading, writing = os.pipe()
    return open(reading), open(writing, "w")


@asynccontextmanager
async def over_standard_streams(app, principal, **options):
    (requests, to_server), (replies, to_client) = _pipe(), _pipe()

    async def serve():
        with requests, to_client:
            async with open_app(app) as checked, Runtime(checked, Settings()) as runtime:
                await serve_streams(Api(runtime), principal, requests, to_client)

    serving = asyncio.create_task(serve())
    with replies:
        # The framing is the same both ways, and the SDK's client side must start a process.
        async with stdio_server(anyio.wrap_file(replies), anyio.wrap_file(to_server)) as streams:
            with to_server:
                async with mcp.Client(nullcontext(streams), **options) as client:
                    yield client
    await serving
