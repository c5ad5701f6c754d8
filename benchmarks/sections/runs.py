"""The CPU that a streamed run costs."""

from contextlib import ExitStack
from functools import partial

from benchmarks import requests
from benchmarks.measuring import load, medians, run_in
from benchmarks.processes import PEERS_PYTHON, running, stand_ins, toolwire
from benchmarks.report import Report, Target, sample_table
from benchmarks.workload import script

LIBRARIES = {"pydantic-ai": "pydantic_ai", "OpenAI Agents SDK": "openai_agents"}
PEERS = LIBRARIES | {"Bare httpx loop": "httpx_loop"}
# Chunks that arrive together are read together, which is cheaper than a real model allows.
PACES = {"chunks at once": script(), "chunks 10 ms apart": script(gap_ms=10)}


def measure(rounds: int = 5) -> Report:
    with ExitStack() as stack:
        start = stack.enter_context
        model = start(stand_ins()).as_model
        server = start(toolwire(model))
        command = [PEERS_PYTHON, "-m", "benchmarks.peers.agents"]
        peers = {name: start(running([*command, key], model)) for name, key in PEERS.items()}
        for peer in peers.values():  # Its imports must not share the core with a measurement.
            run_in(peer, script(), concurrency=1, seconds=0.01)
        cases = {}
        for pace, input in PACES.items():
            makers = {"Toolwire": partial(load, server, requests.run(input))}
            makers |= {name: partial(run_in, peer, input) for name, peer in peers.items()}
            for name, make in makers.items():
                cases[f"{name}, {pace}"] = partial(make, concurrency=10, seconds=1)
        samples = medians(cases, rounds)

    targets = []
    for pace in PACES:
        cpu = {name: samples[f"{name}, {pace}"].cpu_ms for name in ("Toolwire", *LIBRARIES)}
        best = min(LIBRARIES, key=cpu.__getitem__)
        ratio = cpu["Toolwire"] / cpu[best]
        targets.append(Target(f"Toolwire, {pace}: CPU / {best}", ratio, at_most=1 / 3))
    return Report("Streamed runs", sample_table(samples, "run"), targets)
