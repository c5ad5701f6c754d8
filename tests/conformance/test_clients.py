"""What every client must do, beside the table."""

import json
import subprocess

import pytest

from tests.conformance.durable_cases import SILENCE

pytestmark = pytest.mark.timeout(600)

CLIENTS = {
    "python": (),
    "python-async": (),
    "go": pytest.mark.toolchain,
    "typescript": pytest.mark.toolchain,
    "java": pytest.mark.toolchain,
}


@pytest.mark.parametrize("client", [pytest.param(c, marks=marks) for c, marks in CLIENTS.items()])
def test_bad_number_of_connections_is_refused(client, builds):
    step = json.dumps({"server": {"address": "127.0.0.1:1", "connections": -1}})
    ended = subprocess.run(builds.command(client), input=step, capture_output=True, text=True)
    assert ended.returncode != 0
    assert "connections is -1" in ended.stderr
    assert "from 1 to 256" in ended.stderr


@pytest.mark.toolchain
async def test_watch_leaves_a_connection_that_went_silent(runners):
    """Pings take half a minute to find it, so the clients wait side by side."""
    await runners.require_conformance(CLIENTS, [SILENCE])
