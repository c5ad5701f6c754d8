"""A run started from Go, read back as one trace from a real Jaeger."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from tests.support import ROOT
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


def free_addresses(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    addresses = [f"127.0.0.1:{each.getsockname()[1]}" for each in sockets]
    for each in sockets:
        each.close()
    return addresses


def poll(url, accept):
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        with suppress(httpx.HTTPError):
            if accept(answer := httpx.get(url).raise_for_status().json()):
                return answer
        time.sleep(0.2)
    raise AssertionError(f"{url} never gave the answer.")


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


def test_run_from_go_is_one_connected_trace(jaeger, tmp_path):
    env, query = jaeger
    caller = tmp_path / "caller"
    caller.mkdir()
    shutil.copy(Path(__file__).with_name("traced_caller.go"), caller)
    otel = "go.opentelemetry.io/otel"
    (caller / "go.mod").write_text(
        f"module caller\n\ngo 1.26\n\nreplace toolwire => {ROOT / 'clients/go'}\n\n"
        f"require (\n{otel}/sdk v1.38.0\n{otel}/exporters/otlp/otlptrace/otlptracegrpc v1.38.0\n)\n"
    )
    subprocess.run(["go", "build", "-mod=mod", "."], cwd=caller, check=True)
    with serving(env=env) as server:
        caller_env = os.environ | env | {"OTEL_SERVICE_NAME": "go-caller"}
        trace_id = subprocess.check_output(
            [caller / "caller", server.address], env=caller_env, text=True
        )
        assert server.stop() == 0

    [trace] = poll(f"{query}/api/traces/{trace_id}", lambda a: len(a["data"][0]["spans"]) >= 7)[
        "data"
    ]
    names = {
        span[
            "spanID"
        ]: f"{trace['processes'][span['processID']]['serviceName']}: {span['operationName']}"
        for span in trace["spans"]
    }
    edges = [
        (names[r["spanID"]], names[s["spanID"]]) for s in trace["spans"] for r in s["references"]
    ]
    assert sorted(edges) == [
        ("demo: invoke_agent assistant", "demo: chat offline-demo"),
        ("demo: invoke_agent assistant", "demo: chat offline-demo"),
        ("demo: invoke_agent assistant", "demo: execute_tool expense_search"),
        ("demo: invoke_agent assistant", "demo: execute_tool weather"),
        ("demo: toolwire.v1.AgentService/RunAgent", "demo: invoke_agent assistant"),
        ("go-caller: plan a trip", "demo: toolwire.v1.AgentService/RunAgent"),
    ]
