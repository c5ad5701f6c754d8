"""What the Python clients do with a call's options before anything is sent."""

import asyncio

import pytest

from tests.support import events_of
from toolwire import App, ToolContext, tool
from toolwire.testing import TestClient
from toolwire_client import AsyncClient, Client

BAD = [
    ({"timeuot": 1}, TypeError, "Unknown options: timeuot."),
    ({"token": "sécret"}, ValueError, "The token must be printable ASCII."),
]


@tool(description="d")
async def key(context: ToolContext) -> str:
    return context.idempotency_key


@pytest.mark.parametrize(("options", "error", "message"), BAD)
async def test_bad_option_is_refused_alike_by_every_client(serve, options, error, message):
    served = await serve(key)
    async with TestClient(App("test", tools=[key])) as in_process:
        for client in (served, in_process):
            with pytest.raises(error, match=message):
                await client.invoke("key", **options)
            with pytest.raises(error, match=message):
                await events_of(client, **options)
    with Client(served.server.address) as blocking:
        with pytest.raises(error, match=message):
            await asyncio.to_thread(blocking.invoke, "key", **options)
        with blocking.watch_run("run", **options) as run, pytest.raises(error, match=message):
            await asyncio.to_thread(run.result)


async def test_calls_metadata_leaves_the_clients_as_it_was(serve):
    address = (await serve(key)).server.address
    async with AsyncClient(address, metadata={"Idempotency-Key": "a"}) as client:
        assert await client.invoke("key", metadata={"IDEMPOTENCY-KEY": "b"}) == {"result": "b"}
        assert await client.invoke("key") == {"result": "a"}
