"""Tool calls a second, one at a time and in batches."""

import sys
from contextlib import ExitStack
from functools import partial

from benchmarks import requests
from benchmarks.measuring import Sample, load, medians
from benchmarks.processes import PEERS_PYTHON, Process, listening, stand_ins, toolwire
from benchmarks.report import Report, Target, sample_table
from benchmarks.workload import CONDITIONS

ECHO, BATCH = "Bare grpc.aio echo", "Toolwire, batches of 100"
_load = partial(load, concurrency=32, seconds=1.5)


def measure(rounds: int = 5) -> Report:
    generic = requests.generic("weather", requests.ARGUMENTS, {CONDITIONS: 1})
    typed = requests.typed("weather", requests.ARGUMENTS, {CONDITIONS: 1})
    traced_calls: list[float] = []
    with ExitStack() as stack:
        start = stack.enter_context
        collector = start(stand_ins())
        plain, traced = start(toolwire()), start(toolwire(collector.as_collector))
        echo = start(listening([sys.executable, "-m", "benchmarks.subjects.echo"]))

        def peer(name: str) -> Process:
            return start(listening([PEERS_PYTHON, "-m", "benchmarks.peers.servers", name]))

        def load_traced(request: requests.Request) -> Sample:
            sample = _load(traced, request)
            traced_calls.append(sample.units)
            return sample

        cases = {
            ECHO: partial(_load, echo, requests.echo()),
            "Toolwire, generic": partial(_load, plain, generic),
            "Toolwire, typed": partial(_load, plain, typed),
            "Toolwire, generic, spans exported": partial(load_traced, generic),
            "Toolwire, typed, spans exported": partial(load_traced, typed),
            BATCH: partial(_load, start(toolwire()), requests.batch(100), concurrency=4),
            "MCP Python SDK": partial(_load, peer("mcp_sdk"), requests.mcp()),
            "FastMCP": partial(_load, peer("fastmcp"), requests.mcp()),
            "FastAPI": partial(_load, peer("fastapi"), requests.fastapi()),
        }
        samples = medians(cases, rounds)
        traced.popen.terminate()  # It sends the spans that it still holds.
        traced.popen.wait(60)
        lost = sum(traced_calls) - collector.count("tool_spans")

    mcp = max("MCP Python SDK", "FastMCP", key=lambda name: samples[name].rate)

    def rate(name: str, other: str, at_least: float) -> Target:
        return Target(f"{name}: rate / {other}", samples[name].rate / samples[other].rate, at_least)

    unary = ("Toolwire, generic", "Toolwire, typed")
    targets = [
        *(rate(name, ECHO, 0.8) for name in unary),
        *(rate(name, mcp, 2.5) for name in unary),
        *(rate(f"{name}, spans exported", ECHO, 0.5) for name in unary),
        Target("Calls whose span did not reach the collector", lost, at_most=0),
        rate(BATCH, mcp, 20),
    ]
    return Report("Tool calls", sample_table(samples, "call"), targets)
