import json
import logging
import socket

import pytest

from tests.support import events_of
from tests.support.collector import attributes, collecting
from tests.support.processes import DEMO, serving
from toolwire import Agent, App, Principal, tool
from toolwire.testing import ScriptedModel, ToolCall
from toolwire_client import Client, ToolNotFound

APP = """
from toolwire import Agent, App, tool
from toolwire.models import AssistantMessage, ModelReply, Usage
from toolwire.testing import ScriptedModel, ToolCall

@tool(description="d")
async def work() -> None: ...

answer = ModelReply(message=AssistantMessage("Done."), usage=Usage(30, 4))
app = App("test", agents=[Agent("agent", "", ScriptedModel([ToolCall("work"), answer]), [work])])
"""


def test_receiver_gets_metrics_and_unknown_names_add_no_series(tmp_path):
    (tmp_path / "hosted.py").write_text(APP)
    with (
        collecting() as collector,
        serving(tmp_path / "hosted.py", env=collector.env) as server,
        Client(server.address) as client,
    ):
        client.invoke_batch([(f"made_up_{n}", None) for n in range(50)])
        with client.run("agent", "Go.") as run:
            run.result()
        server.stop()

    def series(metric, *labels, value="count"):
        points = collector.metrics[metric].histogram.data_points
        return sorted(
            (*(attributes(p).get(n, "") for n in labels), getattr(p, value)) for p in points
        )

    assert series("gen_ai.execute_tool.duration", "gen_ai.tool.name", "error.type") == [
        ("_OTHER", "ToolNotFound", 50),
        ("work", "", 1),
    ]
    assert series("gen_ai.invoke_agent.duration", "gen_ai.agent.name") == [("agent", 1)]
    assert series("gen_ai.client.operation.duration", "gen_ai.provider.name") == [("scripted", 2)]
    tokens = series("gen_ai.client.token.usage", "gen_ai.token.type", value="sum")
    assert tokens == [("input", 30), ("output", 4)]
    assert series("rpc.server.call.duration", "rpc.method", "rpc.status_code") == [
        ("toolwire.v1.AgentService/RunAgent", "OK", 1),
        ("toolwire.v1.ToolService/BatchInvokeTools", "OK", 1),
    ]


def test_collector_that_never_answers_fails_no_call_and_no_shutdown():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        env = {
            "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{silent.getsockname()[1]}",
            "OTEL_EXPORTER_OTLP_TIMEOUT": "600",
            "OTEL_BSP_SCHEDULE_DELAY": "1",
        }
        with serving(env=env) as server, Client(server.address, timeout=60) as client:
            # More spans than the export queue holds.
            for _ in range(3):
                outputs = client.invoke_batch([("weather", {"city": "Oslo"})] * 1000)
                assert {output["city"] for output in outputs} == {"Oslo"}
            assert server.stop() == 0


def test_each_call_leaves_one_audit_line_without_its_arguments(tmp_path):
    (tmp_path / "keys.toml").write_text('[keys.billing]\nkey = "hunter2"\ntenant = "acme"')
    trace_id = "0af7651916cd43dd8448eb211c80319c"
    metadata = {"traceparent": f"00-{trace_id}-b7ad6b7169203331-01"}
    with (
        serving(DEMO, "--log-format", "json", "--api-keys-file", tmp_path / "keys.toml") as server,
        Client(server.address, token="hunter2", metadata=metadata) as client,
    ):
        client.invoke_batch([("text_stats", {"text": "private"}), ("weather", {"town": "private"})])
        log = server.log
    lines = [
        line for line in map(json.loads, log.splitlines()) if line["logger"] == "toolwire.audit"
    ]
    assert sorted((line["tool"], line["outcome"]) for line in lines) == [
        ("text_stats", "OK"),
        ("weather", "ToolInputInvalid"),
    ]
    assert {(line["subject"], line["tenant"], line["trace_id"]) for line in lines} == {
        ("billing", "acme", trace_id)
    }
    assert all(line["duration_ms"] >= 0 for line in lines)
    assert "private" not in log
    assert "hunter2" not in log


@tool(description="d")
async def work() -> None: ...


async def test_tool_name_cannot_forge_an_audit_line(serve, caplog):
    caplog.set_level(logging.INFO, "toolwire.audit")
    with pytest.raises(ToolNotFound):
        await (await serve(work)).invoke('x" outcome="OK"\nsubject="root')
    [line] = caplog.messages
    assert r'tool="x\" outcome=\"OK\"\nsubject=\"root" outcome="ToolNotFound"' in line


async def test_spans_of_a_run_carry_its_id_and_tenant(serve, spans):
    agent = Agent("agent", "", ScriptedModel([ToolCall("work"), "Done."]), [work])
    app = App("test", agents=[agent], authenticator=lambda metadata, peer: Principal("ada", "acme"))
    run_id = (await events_of(await serve(app)))[0].run_id
    assert [span.attributes["toolwire.tenant"] for span in spans()] == ["acme"] * 5
    assert [span.attributes["toolwire.run.id"] for span in spans()[:4]] == [run_id] * 4
