from contextlib import AsyncExitStack

import pytest

from tests.models.common import lookup
from tests.support.model_servers import PROVIDERS, ModelServer
from toolwire import Agent, App
from toolwire.agents import model_call


@pytest.fixture(params=PROVIDERS)
def provider(request):
    return request.param


@pytest.fixture(autouse=True)
def _short_back_off(monkeypatch):
    monkeypatch.setattr(model_call, "_FIRST_WAIT_SECONDS", 0.001)


@pytest.fixture
async def host(serve):
    """Serves an agent whose provider is a stand-in. Returns a client and the stand-in."""
    async with AsyncExitStack() as stack:

        async def start(provider, turns, tools=(lookup,), model=None, split=True, **options):
            server = await stack.enter_async_context(ModelServer(provider, turns, split=split))
            agent = Agent("agent", "Be brief.", server.model(**model or {}), tools, **options)
            return await serve(App("test", agents=[agent])), server

        yield start
