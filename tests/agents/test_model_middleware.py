from contextlib import suppress
from dataclasses import replace

import pytest

from tests.support import bodies, events_of, kinds, problems_of
from toolwire import Agent, App, Inject, Principal, ToolContext, ToolError
from toolwire.models import AssistantMessage, ModelError, ModelReply, Usage
from toolwire.testing import ScriptedModel, TestClient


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
