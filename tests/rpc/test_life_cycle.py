import asyncio
import json
from contextlib import suppress

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from tests.support import events_of, eventually
from tests.support.processes import serving
from toolwire import App
from toolwire_client import AsyncClient, ToolwireError, Unavailable

APP = """
import asyncio, threading
from collections.abc import Iterator
from toolwire import Agent, App, Inject, tool
from toolwire.testing import ScriptedModel, ToolCall

class Pool: ...

def open_pool() -> Iterator[Pool]:
    yield Pool()
    print("pool closed", flush=True)

@tool(description="d")
async def work(name: str, seconds: float, pool: Inject[Pool]) -> str:
    print(f"began {name};", flush=True)
    await asyncio.sleep(seconds)
    return name

@tool(description="d", timeout=0.1)
def stuck() -> None:
    threading.Event().wait()

model = ScriptedModel([ToolCall("work", '{"name": "run", "seconds": 50}')])
app = App("test", tools=[stuck], agents=[Agent("agent", "", model, [work])])
app.provide(open_pool, scope="app")
"""


@pytest.fixture
def app_file(tmp_path):
    (tmp_path / "hosted.py").write_text(APP)
    return tmp_path / "hosted.py"


async def status(client, service=""):
    request = health_pb2.HealthCheckRequest(service=service)
    reply = await health_pb2_grpc.HealthStub(client.channel).Check(request)
    return reply.ServingStatus.Name(reply.status)


async def status_becomes(client, expected):
    async with asyncio.timeout(10):
        while await status(client) != expected:
            await asyncio.sleep(0.01)


async def test_readiness_follows_the_apps_checks_and_liveness_does_not(serve, caplog):
    state = {"up": False}
    app = App("test")
    app.provide_value(state)

    @app.add_readiness_check
    def database(state: dict) -> bool:
        return state["up"]

    client = await serve(app, readiness_interval=0.01)
    names = ("", "readiness", "toolwire.v1.ToolService", "liveness")
    assert [await status(client, name) for name in names] == ["NOT_SERVING"] * 3 + ["SERVING"]
    state["up"] = True
    await status_becomes(client, "SERVING")
    state.clear()
    await status_becomes(client, "NOT_SERVING")
    assert "database: KeyError" in caplog.text


async def test_sigterm_drains_calls_ends_runs_closes_services_and_exits_cleanly(app_file):
    with serving(app_file, "--shutdown-grace", "3", "--log-format", "json") as server:
        async with AsyncClient(server.address) as client:
            call = asyncio.create_task(client.invoke("work", {"name": "call", "seconds": 2.5}))
            run = asyncio.create_task(events_of(client))
            await eventually(lambda: "began call" in server.log and "began run" in server.log)
            server.process.terminate()
            await status_becomes(client, "NOT_SERVING")
            with pytest.raises(Unavailable):
                await client.invoke("work", {"name": "late", "seconds": 0})
            assert await call == {"result": "call"}
            failed_call, final = (await run)[-2:]
        assert await asyncio.to_thread(server.process.wait, 30) == 0
        log = server.log
    assert failed_call.HasField("tool_call_failed")
    assert final.run_failed.error.reason == "SHUTTING_DOWN"
    assert final.run_failed.messages[-1].tool_result.is_error
    assert log.splitlines()[-1] == "pool closed"
    assert {json.loads(line)["level"] for line in log.splitlines() if line[0] == "{"} == {"INFO"}


async def test_sigterm_under_load_loses_no_accepted_call(app_file):
    answered, refusals = set(), set()

    async def keep_calling(client, worker):
        for number in range(5000):
            try:
                output = await client.invoke(
                    "work", {"name": f"{worker}-{number}", "seconds": 0.02}
                )
                answered.add(output["result"])
            except ToolwireError as error:
                return refusals.add(error.code)

    with serving(app_file, "--log-level", "info") as server:
        async with AsyncClient(server.address) as client:
            load = asyncio.gather(*(keep_calling(client, worker) for worker in range(40)))
            await eventually(lambda: len(answered) > 300, timeout=60)
            server.process.terminate()
            await load
        assert await asyncio.to_thread(server.process.wait, 30) == 0
        began = {line[6:-1] for line in server.log.splitlines() if line.startswith("began ")}
    assert began == answered
    assert refusals <= {"Unavailable", "Cancelled"}


async def test_neither_a_stuck_thread_nor_a_health_watcher_holds_up_the_exit(app_file):
    with serving(app_file, "--shutdown-grace", "100") as server:
        async with AsyncClient(server.address) as client:
            watch = health_pb2_grpc.HealthStub(client.channel).Watch(
                health_pb2.HealthCheckRequest()
            )
            seen = [(await watch.read()).status]
            with pytest.raises(ToolwireError, match="ToolTimedOut"):
                await client.invoke("stuck")
            server.process.terminate()
            with suppress(grpc.RpcError):
                while reply := await watch.read():
                    seen.append(reply.status)
        assert await asyncio.to_thread(server.process.wait, 30) == 0
        assert "pool closed" in server.log
    assert seen == [
        health_pb2.HealthCheckResponse.SERVING,
        health_pb2.HealthCheckResponse.NOT_SERVING,
    ]


async def test_pings_keep_a_quiet_stream_alive_through_a_proxy_that_drops_idle_connections(
    app_file,
):
    async def pipe(reader, writer):
        with suppress(OSError):
            while data := await asyncio.wait_for(reader.read(65536), 3):
                writer.write(data)
        writer.close()

    async def relay(reader, writer):
        upstream = await asyncio.open_connection(*server.address.split(":"))
        await asyncio.gather(pipe(reader, upstream[1]), pipe(upstream[0], writer))

    with serving(app_file, env={"TOOLWIRE_KEEPALIVE": "1"}) as server:
        async with (
            await asyncio.start_server(relay, "127.0.0.1", 0) as proxy,
            AsyncClient(f"127.0.0.1:{proxy.sockets[0].getsockname()[1]}") as client,
        ):
            assert await client.invoke("work", {"name": "quiet", "seconds": 6}) == {
                "result": "quiet"
            }
