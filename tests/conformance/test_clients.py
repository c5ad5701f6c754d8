"""Runs the table in cases.py and the other *_cases.py from every client."""

import asyncio
import json
import subprocess
import uuid
from contextlib import AsyncExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import groupby

import pytest

from tests.conformance.cases import CASES
from tests.conformance.durable_cases import SILENCE, durable_cases
from tests.conformance.interference import Interference
from tests.conformance.retry_cases import retry_cases
from tests.conformance.typed_cases import typed_cases
from tests.support import eventually
from tests.support.collector import Collector
from toolwire_client import Client

pytestmark = pytest.mark.timeout(600)

CLIENTS = {
    "python": (),
    "python-async": (),
    "go": pytest.mark.toolchain,
    "typescript": pytest.mark.toolchain,
    "java": pytest.mark.toolchain,
}
PAIRS = [
    pytest.param(client, case, id=f"{client}-{case.name}", marks=marks)
    for client, marks in CLIENTS.items()
    for case in (*CASES, *durable_cases(), *typed_cases(), *retry_cases())
    if client in (case.clients or CLIENTS)
    # A blocking Python call cannot be cancelled from outside.
    if not (client == "python" and case.step.get("cancel"))
]


class Runners:
    """Builds and starts each client's runner once, and replaces one that a case left mid-step."""

    def __init__(self, workspace):
        self._workspace = workspace
        self._commands = {}
        self._processes = {}

    @contextmanager
    def step(self, client):
        runner = self.get(client)
        try:
            yield runner
            print("Close.", file=runner.stdin)
        except BaseException:
            self.stop(client)
            raise

    def command(self, client):
        if client not in self._commands:
            self._commands[client] = None
            self._commands[client] = self._workspace.runner(client)
        assert self._commands[client], "The runner did not build. The first failure says why."
        return self._commands[client]

    def get(self, client):
        if client not in self._processes:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            self._processes[client] = subprocess.Popen(
                self.command(client), **pipes, encoding="utf-8", bufsize=1
            )
        return self._processes[client]

    def stop(self, *clients):
        for client in clients or list(self._processes):
            process = self._processes.pop(client)
            process.kill()
            process.communicate()


@pytest.fixture(scope="module")
def runners(workspace):
    runners = Runners(workspace)
    yield runners
    runners.stop()


@dataclass
class Seen:
    """What the server saw of one step. Each method is a check that a case can name."""

    marker: str
    client: Client
    collector: Collector

    def state(self):
        return self.client.invoke("state", {"marker": self.marker})["result"]

    def export(self):
        return self.client.invoke("exported", {"marker": self.marker})

    async def held_back(self):
        # Each look gives the server a turn, in which a generator that was free would go on.
        counts = [0]

        def stands_still():
            counts.append(self.export()["rows"])
            return counts[-1] >= 3 and counts[-30:] == [counts[-1]] * 30

        await eventually(stands_still, timeout=60)
        assert counts[-1] < 500
        assert not self.export()["is_closed"]

    async def committed(self, _):
        assert self.export()["outcome"] == "committed"

    async def rolled_back(self, _):
        await eventually(lambda: self.export()["outcome"])
        export = self.export()
        assert (export["is_closed"], export["outcome"]) == (True, "rolled back")
        assert export["rows"] < 1000

    async def cancelled(self, _):
        await eventually(lambda: self.state() == "cancelled")

    async def waiting(self, _):
        assert self.state() == "waiting"

    async def ended(self, _):
        # On a busy machine the deadline may pass before the tool starts.
        await eventually(lambda: self.state() != "waiting")

    async def deadline(self, output):
        # gRPC rounds a timeout up on the wire.
        assert 50 < int(output["seconds_left"]) <= 105

    async def ran_once(self, _):
        assert self.client.invoke("runs", {"marker": self.marker}) == {"result": 1}

    async def started_once(self, _):
        assert len([run for run in self.client.list_runs() if self.marker in run.input]) == 1

    async def call_id(self, error):
        assert error["call_id"]
        assert error["call_id"] in error["message"]

    async def traced(self, _):
        def names():
            return [s.name for s in self.collector.spans if s.trace_id.hex() == self.marker]

        await eventually(lambda: "execute_tool successor" in names())


async def answer_to(case, server, runner, seen):
    def begin(**changes):
        step = json.dumps(case.step | {"server": server | changes})
        print(step.replace("MARKER", seen.marker), file=runner.stdin)

    async with AsyncExitStack() as stack:
        if case.meanwhile:
            stop = partial(print, "Stop now.", file=runner.stdin)
            await getattr(
                Interference(server["address"], begin, stop, seen, stack), case.meanwhile
            )()
        else:
            begin()
        line = await asyncio.wait_for(asyncio.to_thread(runner.stdout.readline), 60)
    assert line, "The runner died."
    return json.loads(line)


async def require_conformance(client, case, runners, servers, collector):
    observed = servers["till" if case.server.startswith("till") else "plain"]
    with runners.step(client) as runner, Client(observed["address"]) as observer:
        seen = Seen(uuid.uuid4().hex, observer, collector)
        answer = await answer_to(case, servers[case.server], runner, seen)
        await require_answer(case, answer, seen)


async def require_answer(case, answer, seen):
    got = answer.get("error" if "code" in case.expect else "output")
    assert got is not None, answer
    # Protobuf's JSON quotes an int64, so values are compared as text.
    expected = {key: str(value) for key, value in case.expect.items()}
    assert {key: str(got.get(key)) for key in expected} == expected, answer
    if case.events:
        numbers, kinds = zip(*map(str.split, answer["events"]), strict=True)
        assert list(map(int, numbers)) == list(range(1, len(numbers) + 1))
        # The server may send a turn's text in any number of deltas.
        assert tuple(kind for kind, _ in groupby(kinds)) == case.events
    if case.check:
        await getattr(seen, case.check)(got)


@pytest.mark.parametrize(("client", "case"), PAIRS)
async def test_client_conforms(client, case, runners, servers, collector):
    await require_conformance(client, case, runners, servers, collector)


@pytest.mark.parametrize("client", [pytest.param(c, marks=marks) for c, marks in CLIENTS.items()])
def test_bad_number_of_connections_is_refused(client, runners):
    step = json.dumps({"server": {"address": "127.0.0.1:1", "connections": -1}})
    ended = subprocess.run(runners.command(client), input=step, capture_output=True, text=True)
    assert ended.returncode != 0
    assert "connections is -1" in ended.stderr
    assert "from 1 to 256" in ended.stderr


@pytest.mark.toolchain
async def test_watch_leaves_a_connection_that_went_silent(runners, servers, collector):
    """Pings take half a minute to find it, so the clients wait side by side."""
    for client in CLIENTS:
        runners.get(client)
    async with asyncio.TaskGroup() as group:
        for client in CLIENTS:
            group.create_task(require_conformance(client, SILENCE, runners, servers, collector))
