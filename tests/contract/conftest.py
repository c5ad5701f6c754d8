import sys
from pathlib import Path

import pytest

from tests.support.commands import run_command
from tests.support.typed import TypedClient


@pytest.fixture
def typed(serve):
    """Serves an app, or some tools. Returns a typed client, with `generic` and `agents` ones."""

    async def start(*hosted, **settings):
        generic = await serve(*hosted, **settings)
        client = await TypedClient.reflect(generic.server.address)
        client.generic = generic
        if await generic.list_agents():
            client.agents = await TypedClient.reflect(client.address, service="AgentService")
        return client

    return start


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs `toolwire` in the test's folder. Each run reads the app's source anew."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def run(name, app, *options):
        with monkeypatch.context() as patch:
            module = Path(app.partition(":")[0]).stem
            patch.delitem(sys.modules, module, raising=False)
            result = run_command(name, app, *options)
            sys.modules.pop(module, None)
        return result

    return run
