"""Failed tries and inner events, across a restart."""

import asyncio
import re
import sqlite3
from contextlib import closing

from pydantic import BaseModel

from tests.support import bodies
from toolwire import Agent, App, tool
from toolwire.models import Model, ModelError
from toolwire.testing import ScriptedModel, TestClient, ToolCall


class Verdict(BaseModel):
    is_fine: bool


class Stalling(Model):
    """Plays its turns, and then stalls in the middle of one."""

    def __init__(self, turns):
        self._script, self._left = ScriptedModel(turns), len(turns)

    async def respond(self, request, on_text):
        if not self._left:
            await on_text("Half")
            await asyncio.Event().wait()
        self._left -= 1
        return await self._script.respond(request, on_text)


@tool(description="d")
async def look() -> str:
    return "seen"


def desk(model):
    expert = Agent("expert", "", ScriptedModel([ToolCall("look"), "Known."]), [look])
    return App("desk", agents=[Agent("agent", "", model, [expert.as_tool()], output=Verdict)])


async def test_recovered_run_repeats_nothing_and_says_why_it_asks_again(sqlite, monkeypatch):
    monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "SPAN_ONLY")
    model = Stalling(["{}", ToolCall("expert", '{"input": "Go."}')])
    async with TestClient(desk(model), database=sqlite) as client:
        run = await client.start_run("agent", "Go.", include_inner_events=True)
        async with client.watch_run(run.run_id) as watch:
            async for event in watch:
                if event.assistant_delta.text == "Half":
                    break

    async with (
        TestClient(desk(ScriptedModel(['{"is_fine": true}'])), database=sqlite) as client,
        client.watch_run(run.run_id) as watch,
    ):
        events = [event async for event in watch]

    assert events[-1].run_completed.output_json == '{"is_fine":true}'
    assert [event.sequence for event in events] == list(range(1, len(events) + 1))
    turns = [(t.turn, t.attempt, t.cause.reason) for t in bodies(events, "turn_started")]
    assert turns == [(1, 1, ""), (2, 1, "OUTPUT_INVALID"), (3, 1, ""), (3, 2, "RUN_RECOVERED")]
    assert len(bodies(events, "attempt_failed")) == len(bodies(events, "tool_call_started")) == 1
    inner = [each.event for each in bodies(events, "inner_event")]
    assert [event.sequence for event in inner] == list(range(1, len(inner) + 1))
    assert inner[-1].run_completed.text == "Known."


async def test_failed_try_is_stored_under_its_own_tag(sqlite, tmp_path):
    busy = ModelError("Busy.", "RATE_LIMITED", retryable=True, retry_after=0.01)
    app = desk(ScriptedModel([busy, '{"is_fine": true}']))
    async with TestClient(app, database=sqlite) as client:
        async with client.watch_run((await client.start_run("agent", "Go.")).run_id) as watch:
            [failed] = bodies([event async for event in watch], "attempt_failed")
        assert failed.retry_delay.ToMilliseconds() >= 10

    with closing(sqlite3.connect(tmp_path / "runs.db")) as database:
        rows = database.execute("SELECT event_json FROM toolwire_events").fetchall()
    tags = {re.match(r'{"\$":"(\w+)"', text)[1] for [text] in rows}
    assert tags == {"RunStarted", "TurnStarted", "AttemptFailed", "AssistantDelta", "RunCompleted"}
