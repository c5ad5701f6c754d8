"""Runs started from Go, each read back as one trace from a real Jaeger."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.durable.common import replica
from tests.durable.shop import Floor
from tests.live.backends import free_addresses, poll
from tests.support import ROOT, eventually
from tests.support.processes import serving

pytestmark = [pytest.mark.live, pytest.mark.timeout(2400)]

MODULE, VERSION = "github.com/jaegertracing/jaeger", "v1.75.0"


def build_jaeger():
    folder = ROOT / ".cache/jaeger"
    if not (folder / "jaeger").exists():
        # `go install` refuses a module that has replace directives, so it is built as a dependency.
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "go.mod").write_text(f"module build\n\ngo 1.26\n\nrequire {MODULE} {VERSION}\n")
        command = ["go", "build", "-mod=mod", "-o", "jaeger", f"{MODULE}/cmd/jaeger"]
        subprocess.run(command, cwd=folder, check=True)
    return folder / "jaeger"


@pytest.fixture
def jaeger(tmp_path):
    otlp, query, query_grpc = free_addresses(3)
    config = {
        "service": {
            "extensions": ["jaeger_storage", "jaeger_query"],
            "pipelines": {
                "traces": {"receivers": ["otlp"], "exporters": ["jaeger_storage_exporter"]}
            },
            "telemetry": {"metrics": {"level": "none"}},
        },
        "extensions": {
            "jaeger_storage": {"backends": {"memory": {"memory": {"max_traces": 100}}}},
            "jaeger_query": {
                "storage": {"traces": "memory"},
                "http": {"endpoint": query},
                "grpc": {"endpoint": query_grpc},
            },
        },
        "receivers": {"otlp": {"protocols": {"grpc": {"endpoint": otlp}}}},
        "exporters": {"jaeger_storage_exporter": {"trace_storage": "memory"}},
    }
    (tmp_path / "jaeger.yaml").write_text(json.dumps(config))
    env = {"OTEL_EXPORTER_OTLP_ENDPOINT": f"http://{otlp}", "OTEL_METRICS_EXPORTER": "none"}
    command = [build_jaeger(), "--config", tmp_path / "jaeger.yaml"]
    with subprocess.Popen(
        command, env=os.environ | env | {"OTEL_TRACES_SAMPLER": "always_off"}
    ) as process:
        try:
            poll(f"http://{query}/api/services", lambda answer: True)
            yield env, f"http://{query}"
        finally:
            process.kill()


@pytest.fixture(scope="module")
def go_caller(tmp_path_factory):
    """Call it to run the Go program, for the words that it prints."""
    folder = tmp_path_factory.mktemp("caller")
    shutil.copy(Path(__file__).with_name("traced_caller.go"), folder)
    otel = "go.opentelemetry.io/otel"
    (folder / "go.mod").write_text(
        f"module caller\n\ngo 1.26\n\nreplace toolwire => {ROOT / 'clients/go'}\n\n"
        f"require (\n{otel}/sdk v1.38.0\n{otel}/exporters/otlp/otlptrace/otlptracegrpc v1.38.0\n)\n"
    )
    subprocess.run(["go", "build", "-mod=mod", "."], cwd=folder, check=True)

    def call(server, kind, env):
        env = os.environ | env | {"OTEL_SERVICE_NAME": "go-caller"}
        command = [folder / "caller", server.address, kind]
        return subprocess.check_output(command, env=env, text=True).split()

    return call


def read_trace(query, trace_id, size):
    url = f"{query}/api/traces/{trace_id}"
    return poll(url, lambda answer: len(answer["data"][0]["spans"]) >= size)["data"][0]


def edges_of(trace):
    """Each span after its parent, which must be in the trace."""
    services = {key: process["serviceName"] for key, process in trace["processes"].items()}
    spans = trace["spans"]
    names = {s["spanID"]: f"{services[s['processID']]}: {s['operationName']}" for s in spans}
    assert len(names) == len(spans)
    return sorted((names[r["spanID"]], names[s["spanID"]]) for s in spans for r in s["references"])


def test_run_from_go_is_one_connected_trace(jaeger, go_caller):
    env, query = jaeger
    with serving(env=env) as server:
        [trace_id] = go_caller(server, "live", env)
        assert server.stop() == 0

    assert edges_of(read_trace(query, trace_id, 7)) == [
        ("demo: invoke_agent assistant", "demo: chat offline-demo"),
        ("demo: invoke_agent assistant", "demo: chat offline-demo"),
        ("demo: invoke_agent assistant", "demo: execute_tool expense_search"),
        ("demo: invoke_agent assistant", "demo: execute_tool weather"),
        ("demo: toolwire.v1.AgentService/RunAgent", "demo: invoke_agent assistant"),
        ("go-caller: handle a request", "demo: toolwire.v1.AgentService/RunAgent"),
    ]


async def test_durable_run_from_go_is_one_trace_across_a_kill_and_an_approval(
    jaeger, go_caller, tmp_path
):
    env, query = jaeger
    floor, database = Floor(tmp_path), f"sqlite:///{tmp_path}/runs.db"
    app, env = ROOT / "tests/telemetry/depot.py", env | {"PYTHONPATH": str(ROOT)}
    floor.hold("look")
    async with replica(database, floor, app, **env, OTEL_BSP_SCHEDULE_DELAY="100") as runs:
        trace_id, run_id = go_caller(runs.server, "stored", env)
        await eventually(lambda: floor.steps("look"), timeout=60)
        read_trace(query, trace_id, 4)  # The tool's first span has left, and its parent has not.
        runs.server.kill()
    floor.release()
    async with replica(database, floor, app, **env) as runs:
        [refund] = await runs.until(run_id, "tool_call_waiting")
        await runs.acting_as("bo", "finance").resolve(run_id, refund, approve={})
        assert await runs.answer(run_id) == "Done: look refund"
        trace = read_trace(query, trace_id, 16)

    agent = "depot: invoke_agent clerk"
    assert edges_of(trace) == [
        *[("depot: execute_tool look", "depot: prepare")] * 2,
        ("depot: execute_tool look", "depot: work"),
        ("depot: execute_tool refund", "depot: prepare"),
        ("depot: execute_tool refund", "depot: work"),
        *[(agent, "depot: chat model")] * 3,
        (agent, "depot: execute_tool look"),
        (agent, "depot: execute_tool refund"),
        (agent, "depot: wait refund"),
        ("depot: toolwire.v1.RunService/StartRun", agent),
        *[("depot: work", "depot: query")] * 2,
        ("go-caller: handle a request", "depot: toolwire.v1.RunService/StartRun"),
    ]
    tags = [(tag["key"], tag["value"]) for span in trace["spans"] for tag in span["tags"]]
    assert [key for key, _ in tags if key.startswith("error")] == []
    assert ("toolwire.wait.decided_by", "bo") in tags
    assert ("toolwire.call.attempts", 2) in tags
