"""`toolwire serve --workers 2`. The life-cycle tests of the gRPC front run with two as well."""

import asyncio
import os
import re
import signal
import socket
import subprocess
from collections import Counter
from contextlib import asynccontextmanager
from pathlib import Path

import grpc
import httpx
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from tests.support import eventually
from tests.support.processes import TOOLWIRE, serving, toolwire
from tests.support.workers import client_for_each, is_alive, workers_of
from tests.telemetry.test_scraping import SCRAPED, scrape
from toolwire import App, Server, StartupError
from toolwire_client import errors

PLANT = Path(__file__).with_name("plant.py")


KEYS = '[keys.tests]\nkey = "key"\n[keys.billing]\nkey = "{}"\n'


@pytest.fixture
def plant(tmp_path):
    """Starts a server of the test's own. Gives it, and a client for each worker by process id."""

    @asynccontextmanager
    async def start(*flags, app="app"):
        env = {"PLANT": str(tmp_path)}
        with serving(f"{PLANT}:{app}", "--workers", 2, *flags, env=env) as server:
            async with client_for_each(server.address, 2) as clients:
                yield server, clients

    return start


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("plant")


@pytest.fixture(scope="module")
def server(folder):
    """For the tests that leave it serving, with two workers."""
    (keys := folder / "keys.toml").write_text(KEYS.format("old"))
    flags = ["--workers", 2, "--http-port", 0, "--health-port", 0, "--api-keys-file", keys]
    with serving(PLANT, *flags, env=SCRAPED | {"PLANT": str(folder)}) as server:
        yield server


@pytest.fixture
async def clients(server):
    """One for each worker of `server`, by its process id."""

    def ready():
        return {int(pid) for pid in re.findall(r"is ready, as process (\d+)", server.log)}

    await eventually(lambda: len(ready() & set(workers_of(server.process))) == 2, timeout=60)
    async with client_for_each(server.address, 2, token="key") as clients:
        yield clients


async def begin(server, client, tool, name, **options):
    call = asyncio.create_task(client.invoke(tool, {"name": name}, **options))
    await eventually(lambda: f"began {name};" in server.log)
    return call


async def test_workers_share_every_port_and_one_scrape_covers_them(server, clients):
    assert set(clients) == set(workers_of(server.process))
    assert server.log.count("Serving plant") == server.log.count("Metrics are at") == 1
    variables = (await clients[min(clients)].invoke("child_environment"))["result"]
    names = re.findall(r"(?m)^(\w+)=", variables)
    assert "PLANT" in names
    assert "_TOOLWIRE_WORKER" not in names

    over_http = Counter()
    while over_http.keys() != clients.keys():
        assert over_http.total() < 100
        url, headers = f"{server.http_url}/v1/tools/pid/invoke", {"authorization": "Bearer key"}
        reply = httpx.post(url, headers=headers, verify=False).json()
        over_http[reply["result"]] += 1
    port = re.search(r"Health is also on port (\d+)", server.log)[1]
    async with grpc.aio.insecure_channel(f"127.0.0.1:{port}") as probes:
        reply = await health_pb2_grpc.HealthStub(probes).Check(health_pb2.HealthCheckRequest())
    assert reply.status == reply.SERVING

    total = scrape(server)
    counts = [total("http_server_request_duration_seconds_count", worker=n) for n in "12"]
    assert sorted(counts) == sorted(over_http.values())
    assert total("toolwire_worker_up") == 2


async def test_sighup_reloads_every_worker(server, clients, folder):
    for pid, client in clients.items():
        assert await client.invoke("pid", token="old") == {"result": pid}
    server.process.send_signal(signal.SIGHUP)
    await eventually(lambda: server.log.count("Reloaded") == 2)
    (folder / "keys.toml").write_text(KEYS.format("new"))
    await eventually(lambda: server.log.count("Reloaded") == 4)
    for pid, client in clients.items():
        assert await client.invoke("pid", token="new") == {"result": pid}
        with pytest.raises(errors.Unauthenticated):
            await client.invoke("pid", token="old")


async def test_dead_worker_is_replaced_even_after_a_failed_try(server, clients, folder):
    (dead, _), (living, client) = clients.items()
    since, ready = len(server.log), server.log.count("is ready")
    (folder / "broken").touch()
    os.kill(dead, signal.SIGKILL)
    await eventually(lambda: "exited with 1 and is replaced" in server.log[since:], timeout=60)
    assert "was ended by signal 9" in server.log[since:]
    assert await client.invoke("pid") == {"result": living}
    assert scrape(server)("toolwire_worker_up") == 1

    (folder / "broken").unlink()
    await eventually(lambda: server.log.count("is ready") == ready + 1, timeout=60)
    async with client_for_each(server.address, 2, token="key") as now:
        assert living in now
        assert dead not in now


async def test_max_concurrency_holds_across_workers_and_outlives_none(server, clients, folder):
    for name in "abc":
        (folder / f"hold-{name}").touch()
    (first_pid, first), (_, second) = clients.items()
    a, b, c = [
        await begin(server, client, "narrow", name)
        for client, name in zip([first, second, first], "abc", strict=True)
    ]
    for client in (first, second):
        with pytest.raises(errors.Overloaded, match="narrow is at its limit of 3") as refusal:
            await client.invoke("narrow", {"name": "late"})
        assert (refusal.value.reason, refusal.value.effect) == ("TOOL_BUSY", "NONE")
        await client.invoke("other", {"name": "other"})

    (folder / "hold-a").unlink()
    await a
    (folder / "hold-d").touch()
    d = await begin(server, second, "narrow", "d")
    os.kill(first_pid, signal.SIGKILL)
    with pytest.raises(errors.Unavailable):
        await c
    await eventually(lambda: not is_alive(first_pid))
    await second.invoke("narrow", {"name": "in its slot"})
    b.cancel()
    d.cancel()


async def test_none_outlives_a_killed_supervisor_however_stuck(plant):
    async with plant() as (server, clients):
        jammed = asyncio.create_task(clients[min(clients)].invoke("jam"))
        await eventually(lambda: "jammed" in server.log)
        server.kill()
        await eventually(lambda: not any(map(is_alive, clients)))
        with pytest.raises(errors.Unavailable):
            await jammed


async def test_signal_to_every_process_drains_them_all(plant, tmp_path):
    """As systemd sends it, so that each worker gets it twice."""
    async with plant() as (server, clients):
        calls = []
        for pid, client in clients.items():
            (tmp_path / f"hold-{pid}").touch()
            calls.append(await begin(server, client, "work", str(pid)))
        server.process.terminate()
        await eventually(lambda: server.log.count("Stopping.") == 2)
        for pid in clients:
            os.kill(pid, signal.SIGTERM)
            (tmp_path / f"hold-{pid}").unlink()
        assert [(await call)["result"] for call in calls] == list(clients)
        assert await asyncio.to_thread(server.process.wait, 30) == 0
        assert "ERROR" not in server.log


async def test_durable_runs_and_repeats_cross_workers(plant, tmp_path):
    # With no poll in time, only the workers' own signals can carry the run on.
    (tmp_path / "no-polls").touch()
    database = f"sqlite:///{tmp_path}/runs.db"
    async with plant("--database", database, app="durable") as (server, clients):
        (first_pid, first), (_, second) = clients.items()
        run_id = (await first.start_run("agent", "Go.")).run_id
        async with second.watch_run(run_id, timeout=30) as run:
            async for event in run:
                if event.HasField("tool_call_waiting"):
                    await second.approve_call(run_id, event.tool_call_waiting.call_id)
            assert (await run.result()).text == "Done."

        for client in (first, second):
            paid = await client.invoke("pay", {"name": "once"}, idempotency_key="k")
            assert paid == {"result": first_pid}
        assert server.log.count("began once;") == 1


async def test_lines_of_two_workers_stay_whole_in_a_full_pipe(tmp_path):
    command = [TOOLWIRE, "serve", PLANT, "--workers", "2", "--port", "0"]
    env, pipe = os.environ | {"PLANT": str(tmp_path)}, subprocess.PIPE
    with subprocess.Popen(command, env=env, stdout=pipe, stderr=pipe, text=True) as server:
        try:
            address = next(line for line in server.stderr if "Serving" in line).split()[-1]
            async with client_for_each(address, 2) as clients:
                await asyncio.gather(
                    *(c.invoke("chatter", {"lines": 3000}) for c in clients.values())
                )
            lines = Counter(server.stdout.readline() for _ in range(6000))
        finally:
            server.kill()
    assert lines == {f"<{str(pid) * 60}>\n": 3000 for pid in clients}


def test_mistake_in_the_app_is_reported_once(tmp_path):
    (tmp_path / "broken").touch()
    result = toolwire("serve", PLANT, "--workers", 3, "--port", 0, env={"PLANT": str(tmp_path)})
    assert (result.returncode, result.stderr.count("The plant is broken.")) == (1, 1)
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize("flag", ["--port", "--http-port", "--health-port"])
def test_port_of_another_server_is_not_shared(flag):
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as other:
        result = toolwire("serve", PLANT, "--workers", 2, "--port", 0, flag, other.getsockname()[1])
    assert result.returncode == 1
    assert "the port is in use" in result.stderr


def test_one_port_cannot_serve_two_things():
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        port = placeholder.getsockname()[1]
    result = toolwire("serve", PLANT, "--workers", 2, "--port", port, "--http-port", port)
    assert f"The port {port} is given twice" in result.stderr


def test_server_in_python_is_one_process():
    with pytest.raises(StartupError, match="toolwire serve"):
        Server(App("test"), workers=2)


async def test_server_in_python_shares_no_port_whatever_the_variable_says(monkeypatch):
    monkeypatch.setenv("TOOLWIRE_WORKERS", "2")
    async with Server(App("test"), port=0) as first:
        with pytest.raises(StartupError, match="in use"):
            await Server(App("test"), port=first.port).__aenter__()
