"""A durable run's trace, as a collector gets it from processes that are stopped and killed."""

import asyncio
import os
import socket
from collections import Counter
from pathlib import Path

import pytest

from tests.durable.common import replica
from tests.durable.shop import Floor
from tests.support import ROOT, eventually
from tests.support.collector import attributes, collecting

DEPOT = Path(__file__).with_name("depot.py")
CALLER = "00f067aa0ba902b7"


class Depot:
    def __init__(self, folder, collector):
        self.floor, self.collector = Floor(folder), collector
        self._traces = {}

    def replica(self, **env):
        defaults = {"PYTHONPATH": str(ROOT), "TOOLWIRE_SHUTDOWN_GRACE": "0"}
        # So long a delay leaves only what a run sends itself.
        defaults |= self.collector.env | {"OTEL_BSP_SCHEDULE_DELAY": "600000"}
        database = f"sqlite:///{self.floor.folder}/runs.db"
        return replica(database, self.floor, DEPOT, **defaults | env)

    async def start(self, runs, input, **fields):
        trace_id = os.urandom(16)
        metadata = [("traceparent", f"00-{trace_id.hex()}-{CALLER}-01"), ("baggage", "desk=a%20b")]
        run_id = await runs.start(input, metadata=metadata, **fields)
        self._traces[run_id] = trace_id
        return run_id

    def spans(self, run_id, prefix=""):
        mine = (s for s in self.collector.spans if s.trace_id == self._traces[run_id])
        return [span for span in mine if span.name.startswith(prefix)]

    def errors(self, run_id):
        """The failed spans of a trace, which must be connected and have no span twice."""
        spans = self.spans(run_id)
        ids = {span.span_id for span in spans}
        assert len(ids) == len(spans)
        roots = [(s.name, s.parent_span_id.hex()) for s in spans if s.parent_span_id not in ids]
        assert roots == [("toolwire.v1.RunService/StartRun", CALLER)]
        return {s.name: attributes(s)["error.type"] for s in spans if s.status.code}

    def names(self, run_id):
        return Counter(s.name for s in self.spans(run_id, ("invoke", "execute", "wait")))


@pytest.fixture
def depot(tmp_path):
    with collecting() as collector:
        yield Depot(tmp_path, collector)


@pytest.mark.parametrize("ending", ["stop", "kill"])
async def test_run_is_one_connected_trace_whatever_step_its_server_ends_at(depot, ending):
    floor = depot.floor
    floor.hold("answer", "charge", "look", "fetch")
    async with depot.replica(OTEL_BSP_SCHEDULE_DELAY="10") as runs:
        streaming = await depot.start(runs, "pack", conversation_id="c")
        unsafe = await depot.start(runs, "charge")
        safe = await depot.start(runs, "pack look")
        nested = await depot.start(runs, "helper=fetch")
        waiting = await depot.start(runs, "refund")
        [refund] = await runs.until(waiting, "tool_call_waiting")
        await eventually(lambda: all(map(floor.steps, ["answer", "charge", "look", "fetch"])))
        await eventually(lambda: len(depot.spans(safe, "prepare")) == 2)
        await eventually(lambda: depot.spans(streaming, "execute_tool"))
        await eventually(lambda: depot.spans(waiting, "chat"))
        await asyncio.to_thread(getattr(runs.server, ending))
    floor.release()
    async with depot.replica() as runs:
        await runs.acting_as("bo", "finance").resolve(waiting, refund, approve={})
        ids = (streaming, unsafe, safe, nested, waiting)
        logs = {run_id: await runs.ended(run_id) for run_id in ids}
        await asyncio.to_thread(runs.server.stop)

    assert [depot.errors(run_id) for run_id in (streaming, safe, waiting)] == [{}, {}, {}]
    assert depot.errors(unsafe) == {"execute_tool charge": "ToolOutcomeUnknown"}
    assert depot.errors(nested) == {"execute_tool helper": "ToolOutcomeUnknown"}
    assert depot.names(safe) == Counter(
        ["invoke_agent clerk", "execute_tool pack", "execute_tool look"]
    )
    [look] = depot.spans(safe, "execute_tool look")
    assert attributes(look)["toolwire.call.attempts"] == 2
    for run_id in (streaming, unsafe, safe, waiting):
        [run] = depot.spans(run_id, "invoke_agent clerk")
        chats = depot.spans(run_id, "chat")
        tokens = sum(attributes(chat).get("gen_ai.usage.input_tokens", 0) for chat in chats)
        assert tokens == attributes(run)["gen_ai.aggregated_usage.input_tokens"]
        assert tokens == logs[run_id][-1].run_completed.usage.input_tokens
        assert run.start_time_unix_nano < min(chat.start_time_unix_nano for chat in chats)
        assert attributes(run)["toolwire.run.executions"] == 2
    talk = depot.spans(streaming, ("invoke_agent", "chat"))
    assert {attributes(span)["gen_ai.conversation.id"] for span in talk} == {"c"}
    assert [step["baggage"] for step in floor.steps("look")] == [{"desk": "a b"}] * 2

    [wait] = depot.spans(waiting, "wait refund")
    times = {event.WhichOneof("event"): event.time.ToNanoseconds() for event in logs[waiting]}
    assert wait.start_time_unix_nano == times["tool_call_waiting"]
    assert wait.end_time_unix_nano >= times["tool_call_resolved"]
    assert {k: v for k, v in attributes(wait).items() if k.startswith("toolwire.wait.")} == {
        "toolwire.wait.kind": "approval",
        "toolwire.wait.scope": "finance",
        "toolwire.wait.decision": "approved",
        "toolwire.wait.decided_by": "bo",
    }


async def test_other_replica_finishes_the_trace_of_a_call_that_was_approved_before_a_kill(depot):
    depot.floor.hold("refund")
    async with depot.replica(TOOLWIRE_REPLICA_LEASE="3") as first:
        run_id = await depot.start(first, "refund")
        [refund] = await first.until(run_id, "tool_call_waiting")
        async with depot.replica(TOOLWIRE_REPLICA_LEASE="3") as second:
            await second.acting_as("bo", "finance").resolve(run_id, refund, approve={})
            await eventually(lambda: depot.floor.steps("refund") and depot.spans(run_id, "chat"))
            first.server.kill()
            depot.floor.release()
            assert await second.answer(run_id) == "Done: refund"
            await asyncio.to_thread(second.server.stop)
    assert depot.errors(run_id) == {}
    assert depot.names(run_id) == Counter(
        ["invoke_agent clerk", "wait refund", "execute_tool refund"]
    )
    assert attributes(depot.spans(run_id, "wait")[0])["toolwire.wait.decided_by"] == "bo"


async def test_run_whose_agent_is_gone_still_gives_its_open_spans(depot):
    depot.floor.hold("look")
    async with depot.replica() as runs:
        run_id = await depot.start(runs, "look+refund")
        await runs.until(run_id, "tool_call_waiting")
        await eventually(lambda: depot.floor.steps("look"))
        await asyncio.to_thread(runs.server.stop)
    async with depot.replica(DEPOT_AGENT="other") as runs:
        await runs.ended(run_id)
        await asyncio.to_thread(runs.server.stop)
    assert depot.errors(run_id) == {
        "invoke_agent clerk": "AgentNotFound",
        "execute_tool look": "AgentNotFound",
    }
    assert attributes(depot.spans(run_id, "wait")[0])["toolwire.wait.decision"] == "abandoned"


async def test_wait_says_how_it_ended_and_is_never_an_error(depot):
    async with depot.replica(TOOLWIRE_WAIT_TIMEOUT="0.1") as runs:
        await runs.ended(expired := await depot.start(runs, "refund"))
        await asyncio.to_thread(runs.server.stop)
    async with depot.replica() as runs:
        denied, cancelled = [await depot.start(runs, "refund") for _ in range(2)]
        answered = await depot.start(runs, "ask", client_tools=[{"name": "ask"}])
        ids = expired, denied, cancelled, answered
        calls = {run_id: (await runs.until(run_id, "tool_call_waiting"))[0] for run_id in ids}
        await runs.acting_as("bo", "finance").resolve(denied, calls[denied], deny={})
        await runs.call("CancelRun", run_id=cancelled)
        await runs.resolve(answered, calls[answered], output_json="1")
        for run_id in ids:
            await runs.ended(run_id)
        await asyncio.to_thread(runs.server.stop)
    waits = [attributes(wait) for run_id in ids for wait in depot.spans(run_id, "wait")]
    assert [(w["toolwire.wait.decision"], w.get("toolwire.wait.decided_by")) for w in waits] == [
        ("expired", None),
        ("denied", "bo"),
        ("abandoned", None),
        ("answered", "ada"),
    ]
    assert depot.errors(cancelled) == {"invoke_agent clerk": "RunCancelled"}
    assert depot.errors(denied) == {"execute_tool refund": "ToolCallDenied"}


async def test_collector_that_never_answers_does_not_stop_a_run(depot):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        endpoint = f"http://127.0.0.1:{silent.getsockname()[1]}"
        env = {"OTEL_EXPORTER_OTLP_ENDPOINT": endpoint, "OTEL_EXPORTER_OTLP_TIMEOUT": "600"}
        async with depot.replica(**env) as runs:
            assert await runs.answer(await depot.start(runs, "pack look")) == "Done: pack look"
