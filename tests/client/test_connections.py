"""What the Python clients do with several connections, beyond the conformance table."""

import asyncio

import pytest

from tests.conformance.relay import relaying
from toolwire import tool
from toolwire_client import AsyncClient, Cancelled, Client, Unavailable


@tool(name="who", description="d", idempotent=True)
async def one() -> int:
    return 1


@tool(name="who", description="d")
async def two() -> int:
    return 2


@pytest.fixture
async def relay(serve):
    """Its first connection goes to a server whose tool is safe to repeat, unlike the second's."""
    async with relaying(*[(await serve(each)).server.address for each in (one, two)]) as relay:
        yield relay


async def test_calls_and_batches_take_turns(relay):
    async with AsyncClient(relay.address, connections=2, retries=1) as client:
        calls = [await client.invoke("who") for _ in range(4)]
        batches = [(await client.invoke_batch([("who", {})]))[0] for _ in range(4)]
    assert [output["result"] for output in calls + batches] == [1, 2] * 4
    assert relay.accepted == 2


async def test_one_servers_word_does_not_make_a_call_to_another_safe_to_repeat(relay):
    async with AsyncClient(relay.address, connections=2, retries=5) as client:
        await client.invoke("who")
        relay.drop_reply(b'{"result":2}')
        with pytest.raises(Unavailable):
            await client.invoke("who")


async def test_channel_cannot_be_replaced(relay):
    async with AsyncClient(relay.address) as awaited:
        with Client(relay.address) as blocking:
            for client in (awaited, blocking):
                with pytest.raises(AttributeError, match="no setter"):
                    client.channel = client.channel


async def test_closing_closes_every_connection(relay):
    client = Client(relay.address, connections=2)
    client.close()
    for _ in range(2):
        with pytest.raises(ValueError, match="closed channel"):
            client.invoke("who")


def stream(client):
    with client.stream_tool("who") as events:
        return list(events)


@pytest.mark.parametrize("retries", [0, 2])
@pytest.mark.parametrize(
    "call",
    [
        lambda client: client.invoke("who"),
        lambda client: client.invoke_batch([("who", {})]),
        stream,
    ],
)
async def test_closing_just_before_a_call_is_sent_cancels_it(relay, call, retries):
    # With retries, the tool is looked up first.
    steps = [lambda: None] * bool(retries) + [lambda: client.close()]
    client = Client(relay.address, retries=retries, token=lambda: steps.pop(0)() or "token")
    with pytest.raises(Cancelled, match="The client was closed"):
        await asyncio.to_thread(call, client)
    assert not steps


async def test_closing_just_before_an_async_call_is_sent_cancels_it(relay):
    async def token():
        await client.close()
        return "token"

    client = AsyncClient(relay.address, token=token)
    with pytest.raises(Cancelled, match="The client was closed"):
        await client.invoke("who")
