"""Finds a server's workers, and gets a connection to each."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from unittest.mock import patch

from grpc.aio import insecure_channel

from toolwire_client import AsyncClient


def workers_of(process):
    """The ids of a supervisor's children."""
    return list(
        map(int, Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split())
    )


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def _unshared_channel(address, options):
    # Channels to one address would otherwise share a connection.
    return insecure_channel(address, (*options, ("grpc.use_local_subchannel_pool", 1)))


@asynccontextmanager
async def client_for_each(address, count, **options):
    """Clients by process id. The app has a tool `pid` that returns it."""
    async with AsyncExitStack() as stack:
        clients = {}
        async with asyncio.timeout(60):
            while len(clients) < count:
                with patch("grpc.aio.insecure_channel", _unshared_channel):
                    client = AsyncClient(address, **options)
                await stack.enter_async_context(client)
                clients.setdefault((await client.invoke("pid"))["result"], client)
        yield clients
