import pytest

from tests.support.typed import TypedClient


@pytest.fixture
def typed(serve):
    """Serves an app, or some tools. Returns a typed client; its `generic` is the usual one."""

    async def start(*hosted, **settings):
        generic = await serve(*hosted, **settings)
        client = await TypedClient.reflect(generic.server.address)
        client.generic = generic
        return client

    return start
