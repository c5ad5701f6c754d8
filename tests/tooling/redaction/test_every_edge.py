"""A real server, with content captured in its spans. Without redaction the marker is everywhere."""

import asyncio
from pathlib import Path

import httpx
import mcp
import pytest

from tests.support import eventually
from tests.support.collector import collecting
from tests.support.processes import TOOLWIRE, serving
from tests.support.typed import TypedClient
from tests.tooling.redaction.app import MARKER, plain
from toolwire_client import AsyncClient

APP = Path(__file__).with_name("app.py")
TOOLS = {"card": {}, "mounted_card": {}, "helper": {"input": "card"}, "cards": {}, "numbers": {}}
ALL = " ".join(TOOLS)


async def stored_events(client, run_id):
    async with client.watch_run(run_id) as events:
        return [event async for event in events]


async def replies_of(server, env):
    url = server.http_url
    stdio = mcp.StdioServerParameters(command=TOOLWIRE, args=["mcp", str(APP)], env=env)
    typed = await TypedClient.reflect(server.address, "wallet.v1")
    seen = {}
    async with (
        AsyncClient(server.address) as client,
        httpx.AsyncClient(base_url=url) as http,
        mcp.Client(f"{url}/mcp") as over_http,
        mcp.Client(stdio) as over_stdio,
    ):
        for name, input in TOOLS.items():
            seen |= {
                f"generic {name}": await client.invoke(name, input),
                f"batch {name}": await client.invoke_batch([(name, input)]),
                f"http stream {name}": (
                    await http.post(f"/v1/tools/{name}/stream", json=input)
                ).text,
                f"http {name}": (await http.post(f"/v1/tools/{name}/invoke", json=input)).text,
                f"mcp {name}": await over_http.call_tool(name, input),
                f"mcp stdio {name}": await over_stdio.call_tool(name, input),
            }
            async with client.stream_tool(name, input) as events:
                seen[f"stream {name}"] = [event async for event in events]
            seen[f"typed {name}"] = await typed.stream(name.title().replace("_", ""), input)
        async with client.run("agent", ALL) as run:
            seen["run"] = [event async for event in run]
        seen["http run"] = (await http.post("/v1/agents/agent/run", json={"input": ALL})).text
        run_id = (await client.start_run("agent", ALL, conversation_id="c")).run_id
        seen["durable run"] = await stored_events(client, run_id)
        seen["http durable run"] = (await http.get(f"/v1/runs/{run_id}/events")).text
        seen["conversation"] = await client.get_conversation("c")
    return seen


@pytest.mark.parametrize(("redact", "shown"), [("yes", "[card]"), ("", MARKER)], ids=["on", "off"])
async def test_marker_is_nowhere_with_redaction_and_everywhere_without(
    serve, tmp_path, redact, shown
):
    mounted = (await serve(plain, http_port=0)).server.http_url + "/mcp"
    env = {"FOLDER": str(tmp_path), "REDACT": redact, "MOUNTED": mounted, "no_proxy": "127.0.0.1"}
    with collecting() as collector:
        tracing = collector.env | {"OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": "true"}
        flags = ("--http-port", 0, "--database", f"sqlite:///{tmp_path}/runs.db")
        process = serving(APP, *flags, env=env | tracing | {"TOOLWIRE_LOG_LEVEL": "debug"})
        server = await asyncio.to_thread(process.__enter__)
        try:
            seen = await replies_of(server, env)
            assert await asyncio.to_thread(server.stop) == 0
            log = server.log
        finally:
            process.__exit__(None, None, None)
    seen["model requests"] = (tmp_path / "requests").read_text()
    seen["database"] = b"".join(file.read_bytes() for file in tmp_path.glob("runs.db*"))
    for kind in ("execute_tool", "chat"):
        seen[f"{kind} spans"] = [span for span in collector.spans if span.name.startswith(kind)]

    assert [place for place, text in seen.items() if shown not in str(text)] == []
    if redact:
        assert MARKER not in str([seen, collector.spans, log])


async def test_recovered_run_does_not_run_middleware_for_finished_steps(tmp_path):
    env = {"FOLDER": str(tmp_path), "REDACT": "yes", "TOOLWIRE_REPLICA_LEASE": "3"}
    flags = ("--database", f"sqlite:///{tmp_path}/runs.db")
    (ran := tmp_path / "middleware").touch()
    (tmp_path / "hold").touch()
    with serving(APP, *flags, env=env) as server:
        async with AsyncClient(server.address) as client:
            run_id = (await client.start_run("agent", "card")).run_id
        await eventually(lambda: ran.read_text().split() == ["model", "card", "model"])
    (tmp_path / "hold").unlink()
    with serving(APP, *flags, env=env) as server:
        async with AsyncClient(server.address) as client:
            events = await stored_events(client, run_id)

    assert events[-1].run_completed.text == '{"number":"[card]"}'
    assert ran.read_text().split() == ["model", "card", "model", "model"]
