import asyncio
import sqlite3
from contextlib import closing, suppress
from dataclasses import replace

import pytest

from tests.support import bodies, events_of, kinds, problems_of
from toolwire import Agent, App, Inject, Principal, ToolContext, ToolError
from toolwire.models import AssistantMessage, Model, ModelError, ModelReply, Usage
from toolwire.testing import ScriptedModel, TestClient, ToolCall


def reply(text, tokens=0):
    return ModelReply(message=AssistantMessage(text), usage=Usage(tokens, 0))


def app_with(*middleware):
    return App(
        "desk", agents=[Agent("agent", "Help.", "openai/gpt-5", model_middleware=middleware)]
    )


async def run(model, *middleware):
    async with TestClient(app_with(*middleware), model=model) as client:
        return await events_of(client)


def shown(events):
    """The text that a reader has, once it has dropped what a later attempt voids."""
    last_attempt = len(events) - kinds(events)[::-1].index("turn_started")
    return "".join(delta.text for delta in bodies(events[last_attempt:], "assistant_delta"))


async def test_changed_request_reaches_the_model_with_the_first_outermost():
    async def first(request, call_next, principal: Principal):
        return await call_next(replace(request, instructions=principal.subject))

    async def second(request, call_next):
        return await call_next(replace(request, instructions=request.instructions + "!"))

    events = await run(model := ScriptedModel(["Hello there."]), first, second)
    assert model.requests[0].instructions == "anonymous!"
    assert (shown(events), len(bodies(events, "turn_started"))) == ("Hello there.", 1)


async def test_changed_reply_is_what_is_shown_and_kept():
    async def shout(request, call_next):
        return reply((await call_next(request)).message.text.upper())

    events = await run(ScriptedModel([reply("Hello.", tokens=7)]), shout)
    completed = events[-1].run_completed
    assert shown(events) == completed.text == completed.messages[-1].assistant.text == "HELLO."
    assert completed.usage.input_tokens == 7


async def test_reply_from_a_cache_costs_nothing():
    async def cached(request, call_next):
        return reply("Cached.", tokens=100)

    events = await run(model := ScriptedModel([]), cached)
    assert (shown(events), events[-1].run_completed.usage.input_tokens) == ("Cached.", 0)
    assert model.requests == []


async def test_every_request_that_it_makes_is_counted_and_traced(spans):
    async def twice(request, call_next):
        with suppress(ModelError):
            await call_next(request)
        await call_next(request)
        return await call_next(request)

    events = await run(
        ScriptedModel([ModelError("No."), reply("One.", 1), reply("Two.", 2)]), twice
    )
    assert (shown(events), events[-1].run_completed.usage.input_tokens) == ("Two.", 3)
    assert [turn.attempt for turn in bodies(events, "turn_started")] == [1, 2, 3]
    assert len(spans("chat")) == 3


async def refuse(request, call_next):
    raise ModelError("Not about that.", reason="OFF_TOPIC")


async def refuse_as_a_tool_would(request, call_next):
    raise ToolError("Not about that.", reason="OFF_TOPIC")


async def crash(request, call_next):
    raise KeyError("s3cret")


async def forget_to_return(request, call_next):
    await call_next(request)


async def pass_nothing_on(request, call_next):
    return await call_next(None)


@pytest.mark.parametrize(
    ("middleware", "reason"),
    [
        (refuse, "OFF_TOPIC"),
        (refuse_as_a_tool_would, "OFF_TOPIC"),
        (crash, "INTERNAL"),
        (forget_to_return, "INTERNAL"),
        (pass_nothing_on, "INTERNAL"),
    ],
)
async def test_its_failure_ends_the_run(middleware, reason):
    events = await run(ScriptedModel(["Hello."]), middleware)
    assert events[-1].run_failed.error.reason == reason
    assert "s3cret" not in str(events)


def test_it_cannot_ask_for_a_tool_calls_context():
    async def misplaced(request, call_next, context: Inject[ToolContext]): ...

    [problem] = problems_of(app_with(misplaced))
    assert "misplaced runs outside any tool call" in problem


CARD = "4111-1111"


async def redact(request, call_next):
    given = await call_next(request)
    text = given.message.text.replace(CARD, "[card]")
    return replace(given, message=replace(given.message, text=text))


async def watch(request, call_next):
    return await call_next(request, stream=True)


class Blurter(Model):
    """Says the card in a stream that is cut, and then in a whole reply and its reasoning."""

    def __init__(self):
        self._cuts = [ModelError("Cut.", "STREAM_CUT", retryable=True, retry_after=0)]

    async def respond(self, request, on_text):
        await on_text(f"It is {CARD}.")
        if self._cuts:
            raise self._cuts.pop()
        return ModelReply(message=AssistantMessage(f"It is {CARD}.", (), f"I recall {CARD}."))


@pytest.fixture
def captured(spans, monkeypatch):
    monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "SPAN_ONLY")
    return lambda: "".join(span.to_json() for span in spans())


@pytest.mark.parametrize("layers", [[redact], [watch, redact], [redact, watch]])
async def test_redacted_text_is_in_no_event_and_no_span(layers, spans, captured):
    events = await run(Blurter(), *layers)
    assert [delta.text for delta in bodies(events, "assistant_delta")] == ["It is [card]."]
    assert [turn.cause.reason for turn in bodies(events, "turn_started")] == ["", "STREAM_CUT"]
    assert "It is [card]." in spans("chat")[1].attributes["gen_ai.output.messages"]
    assert CARD not in str(events) + captured()


async def test_redacted_text_is_not_stored(tmp_path):
    database = f"sqlite:///{tmp_path}/runs.db"
    async with TestClient(app_with(redact), model=Blurter(), database=database) as client:
        started = await client.start_run("agent", "Go.", conversation_id="c")
        async with client.watch_run(started.run_id) as events:
            assert (await events.result()).text == "It is [card]."
    with closing(sqlite3.connect(tmp_path / "runs.db")) as stored:
        dump = "".join(stored.iterdump())
    assert ("[card]" in dump, CARD in dump) == (True, False)


async def test_reply_that_it_blocks_is_in_no_event_and_no_span(spans, captured):
    async def block(request, call_next):
        await call_next(request)
        raise ModelError("Not that.", "BLOCKED")

    events = await run(ScriptedModel([CARD]), block)
    assert (events[-1].run_failed.error.reason, len(spans("chat"))) == ("BLOCKED", 1)
    assert CARD not in str(events) + captured()


async def test_reasoning_stays_beside_calls_and_beside_unchanged_text():
    turns = [AssistantMessage(CARD, (ToolCall("look"),), "one"), AssistantMessage("Hi.", (), "two")]
    messages = (await run(ScriptedModel(turns), redact))[-1].run_completed.messages
    kept = [(each.assistant.text, each.assistant.provider_state) for each in messages[1::2]]
    assert kept == [("[card]", "one"), ("Hi.", "two")]


async def test_text_streams_as_it_is_written_if_every_layer_says_so():
    class Stalling(Model):
        async def respond(self, request, on_text):
            await on_text("Half")
            await asyncio.Event().wait()

    async with (
        TestClient(app_with(watch, watch), model=Stalling()) as client,
        client.run("agent", "Go.") as events,
    ):
        assert [await anext(events) for _ in range(3)][-1].assistant_delta.text == "Half"


async def test_text_that_is_changed_after_it_streamed_comes_in_a_new_attempt():
    async def shout(request, call_next):
        return reply((await call_next(request, stream=True)).message.text.upper())

    events = await run(ScriptedModel(["Hello."]), shout)
    assert [delta.text for delta in bodies(events, "assistant_delta")] == ["Hello.", "HELLO."]
    assert shown(events) == "HELLO."
