from contextlib import AsyncExitStack

import httpx
import pytest


@pytest.fixture
async def web(serve):
    """Serves an app, or some tools, over HTTP too. Returns a client; its `server` is the Server.

    `verify` is for TLS. Loading the usual authorities would take longer than most tests.
    """
    async with AsyncExitStack() as stack:

        async def start(*hosted, verify=False, **settings):
            grpc = await serve(*hosted, http_port=0, **settings)
            client = httpx.AsyncClient(base_url=grpc.server.http_url, timeout=30, verify=verify)
            client.server, client.grpc = grpc.server, grpc
            return await stack.enter_async_context(client)

        yield start
