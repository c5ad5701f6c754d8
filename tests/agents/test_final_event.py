"""Whatever a user's code does inside a run, live or stored, the run gets one final event."""

import asyncio
import math
import threading
from dataclasses import dataclass

import pytest
from opentelemetry import trace
from pydantic import BaseModel, field_validator

from tests.support import bodies, events_of, kinds
from toolwire import Agent, App, tool
from toolwire.models import AssistantMessage, Model, ModelError, ModelReply, Usage
from toolwire.testing import ScriptedModel, ToolCall
from toolwire_client import v1

HALF = "\ud83d"


@pytest.fixture(params=["live", "stored"])
def run(request, serve, tmp_path):
    """Call it with an agent's model and options, for the events of one run."""

    async def run(model, instructions="", **options):
        app = App("test", agents=[Agent("agent", instructions, model, **options)])
        if request.param == "live":
            events = await events_of(await serve(app), timeout=30)
        else:
            client = await serve(app, database=f"sqlite:///{tmp_path}/runs.db")
            started = await client.start_run("agent", "Go.")
            async with client.watch_run(started.run_id, timeout=30) as watch:
                events = [event async for event in watch]
        finals = [kind for kind in kinds(events) if kind in ("run_completed", "run_failed")]
        assert finals == kinds(events)[-1:]
        return events

    return run


def streamed(events):
    return "".join(delta.text for delta in bodies(events, "assistant_delta"))


def raising(error):
    def fail(*_):
        raise error

    return fail


@pytest.mark.parametrize("given", [{}, {"server.address": "gpu"}])
async def test_model_that_leaves_out_the_standard_attributes_gets_them(run, spans, given):
    model = ScriptedModel(["Done."])
    model.span_attributes = lambda: given
    assert (await run(model))[-1].run_completed.text == "Done."
    [agent], [chat] = spans("invoke_agent"), spans("chat")
    assert agent.attributes["gen_ai.provider.name"] == "scripted"
    assert dict(chat.attributes).items() >= {"gen_ai.request.model": "script", **given}.items()


@pytest.mark.parametrize(
    "attributes", [lambda: None, raising(KeyError("secret")), raising(SystemExit("secret"))]
)
async def test_model_that_cannot_describe_itself_fails_the_run(run, attributes):
    model = ScriptedModel(["Unreached."])
    model.span_attributes = attributes
    events = await run(model)
    assert kinds(events) == ["run_started", "run_failed"]
    assert events[-1].run_failed.error.code == "Internal"
    assert "secret" not in str(events)


class Replying(Model):
    def __init__(self, reply):
        self._reply = reply

    async def respond(self, request, on_text):
        return self._reply()


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (lambda: None, "ModelFailed"),
        (lambda: ModelReply(message=AssistantMessage(b"bytes")), "ModelFailed"),
        (lambda: ModelReply(message=AssistantMessage("", (ToolCall("t", 1),))), "ModelFailed"),
        (lambda: ModelReply(message=AssistantMessage("", provider_state={})), "ModelFailed"),
        (lambda: ModelReply(message=AssistantMessage("Hi."), usage=None), "ModelFailed"),
        (raising(ModelError("No.", usage=Usage("many", math.inf))), "ModelFailed"),
        (raising(SystemExit()), "Internal"),
        (raising(asyncio.CancelledError()), "Internal"),
    ],
)
async def test_reply_that_cannot_be_sent_or_stored_fails_the_run(run, reply, code):
    assert (await run(Replying(reply)))[-1].run_failed.error.code == code


async def test_reply_is_mended_where_its_meaning_is_plain(run):
    @dataclass(frozen=True)
    class Annotated(AssistantMessage):
        extra: object = threading

    calls = [ToolCall(HALF, f'"{HALF}"', HALF)]
    answer = ModelReply(message=Annotated(f"a{HALF}"), usage=Usage(7.0, 2**70, None))
    events = await run(ScriptedModel([calls, answer]))
    assert bodies(events, "tool_call_started")[0].arguments_json == r'"\ud83d"'
    assert streamed(events) == events[-1].run_completed.text == "a?"
    assert events[-1].run_completed.usage == v1.Usage(input_tokens=7)


async def test_pair_that_came_in_halves_is_joined_and_a_lone_half_never_runs(run):
    @tool(description="d")
    async def echo(text: str) -> str:
        return text

    class Halving(ScriptedModel):
        async def respond(self, request, on_text):
            async def by_character(text):
                for character in text:
                    await on_text(character)

            return await super().respond(request, by_character)

    smile = HALF + "\ude00"
    calls = [ToolCall("echo", f'{{"text": "{text}"}}') for text in (smile, HALF)]
    events = await run(Halving([calls, f"ok {smile}"]), tools=[echo])
    assert [c.output_json for c in bodies(events, "tool_call_completed")] == ['{"result":"😀"}']
    assert [c.error.code for c in bodies(events, "tool_call_failed")] == ["ToolInputInvalid"]
    assert streamed(events) == events[-1].run_completed.text == "ok 😀"


async def test_error_whose_message_was_replaced_can_still_be_sent(run):
    error = ModelError("No.")
    error.message = f"No {HALF}."
    assert (await run(ScriptedModel([error])))[-1].run_failed.error.message == "No ?."


@pytest.mark.parametrize("error", [KeyError(), SystemExit(), asyncio.CancelledError()], ids=repr)
async def test_answers_validator_that_raises_anything_fails_the_run(run, error):
    class Verdict(BaseModel):
        approve: bool

        @field_validator("approve")
        @classmethod
        def explode(cls, value):
            raise error

    events = await run(ScriptedModel(['{"approve": true}']), output=Verdict)
    assert events[-1].run_failed.error.code == "Internal"


async def test_sampler_that_raises_fails_the_run(run, monkeypatch):
    sampler = trace.get_tracer_provider().sampler
    sample = sampler.should_sample

    def explode(parent, trace_id, name, *rest):
        assert not name.startswith("invoke_agent")
        return sample(parent, trace_id, name, *rest)

    monkeypatch.setattr(sampler, "should_sample", explode)
    assert (await run(ScriptedModel(["Done."])))[-1].run_failed.error.code == "Internal"


async def test_timeout_ends_a_run_whose_instructions_never_return(run, monkeypatch):
    monkeypatch.setattr("toolwire.agents.run._UNWIND_SECONDS", 0.05)
    released = threading.Event()

    def instructions() -> str:
        return str(released.wait(30))

    try:
        events = await run(ScriptedModel([]), instructions, timeout=0.05)
    finally:
        released.set()
    assert events[-1].run_failed.error.reason == "TIMEOUT"


async def test_model_that_swallows_its_cancellation_gets_no_tool_run(run):
    ran = []

    @tool(description="d")
    async def pay() -> None:
        ran.append("pay")

    class Stubborn(Model):
        async def respond(self, request, on_text):
            try:
                await asyncio.Event().wait()
            except asyncio.CancelledError:
                return ModelReply(message=AssistantMessage("", (ToolCall("pay"),)))

    events = await run(Stubborn(), tools=[pay], timeout=0.5)
    assert (events[-1].run_failed.error.reason, ran) == ("TIMEOUT", [])
