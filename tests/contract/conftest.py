import sys
import time
from pathlib import Path

import pytest

from tests.support.commands import run_command
from tests.support.typed import TypedClient
from toolwire import App


@pytest.fixture
def typed(serve):
    """Serves an app. Returns a typed client, with `generic` and `agents` ones."""

    async def start(app, **settings):
        generic = await serve(app, **settings)
        client = await TypedClient.reflect(generic.server.address)
        client.generic = generic
        if await generic.list_agents():
            client.agents = await TypedClient.reflect(client.address, service="AgentService")
        return client

    return start


@pytest.fixture(params=[False, True], ids=["nested", "shared"])
def shared(request):
    """Runs the test in each layout of the types."""
    return request.param


@pytest.fixture
def typed_tools(typed, shared):
    """Serves some tools, in each layout."""

    def start(*tools, **settings):
        return typed(App("test", tools=tools, shared_types=shared), **settings)

    return start


@pytest.fixture
def set_zone():
    """Sets the process's time zone, until the test ends."""
    with pytest.MonkeyPatch.context() as patch:

        def set_to(zone):
            patch.setenv("TZ", zone)
            time.tzset()

        yield set_to
    time.tzset()


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs `toolwire` in the test's folder. Each run reads the app's source anew."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def run(name, app, *options):
        try:
            return run_command(name, app, *options)
        finally:
            sys.modules.pop(Path(app.partition(":")[0]).stem, None)

    return run
