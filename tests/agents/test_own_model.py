import json
from datetime import date

import pytest

from tests.support import bodies, events_of
from toolwire import Agent, App, StartupError, tool
from toolwire.models import AssistantMessage, MissingKeyError, Model, ModelError, ModelReply, Usage
from toolwire.testing import ScriptedModel, TestClient, ToolCall
from toolwire_client import ModelKeyMissing


def app_on(model, **options):
    return App("test", agents=[Agent("agent", "", model, **options)])


async def test_model_asks_for_a_retry_and_then_gives_its_reason(serve, spans):
    busy = ModelError("Busy.", retryable=True, retry_after=0, usage=Usage(7, 0))
    model = ScriptedModel([busy, ModelError("No GPU.", "NO_GPU", usage=Usage(1, 2)), "Unreached."])
    events = await events_of(await serve(app_on(model)))
    assert [turn.attempt for turn in bodies(events, "turn_started")] == [1, 2]
    error, usage = events[-1].run_failed.error, events[-1].run_failed.usage
    assert (error.code, error.reason, error.message) == ("ModelFailed", "NO_GPU", "No GPU.")
    assert (usage.input_tokens, usage.output_tokens) == (8, 2)
    assert [span.attributes["error.type"] for span in spans("chat")] == ["ModelFailed"] * 2


async def test_model_refuses_a_run_for_want_of_a_key(serve):
    class Keyless(ScriptedModel):
        def check(self):
            raise MissingKeyError("Set ACME_KEY.")

    with pytest.raises(ModelKeyMissing, match="Set ACME_KEY"):
        await events_of(await serve(app_on(Keyless([]))))


@pytest.mark.parametrize("options", [{"reason": "no gpu"}, {"retry_after": -1}])
def test_error_refuses_what_the_wire_cannot_carry(options):
    with pytest.raises(ValueError, match="must be"):
        ModelError("Failed.", **options)


def test_senseless_counts_fail_at_start_up():
    app = app_on(ScriptedModel([]), model_retries=-1, output_retries=None, max_tool_result_bytes=9)
    with pytest.raises(StartupError) as raised:
        app.check()
    assert len(raised.value.problems) == 3


@tool(description="d")
async def greet(name: str) -> str:
    return f"Hello, {name}."


class Greeter(Model):
    async def respond(self, request, on_text):
        calls = (ToolCall("greet", {"name": "Zoë"}),) * (len(request.messages) == 1)
        return ModelReply(message=AssistantMessage("Done.", calls))


@pytest.mark.parametrize(
    "model", [ScriptedModel([ToolCall("greet", {"name": "Zoë"}), "Done."]), Greeter()]
)
async def test_arguments_may_be_a_dict(model):
    async with TestClient(app_on(model, tools=[greet])) as client:
        events = await events_of(client)
    [call] = events[-1].run_completed.messages[1].assistant.tool_calls
    assert json.loads(call.arguments_json) == {"name": "Zoë"}
    assert bodies(events, "tool_call_completed")[0].output_json == '{"result":"Hello, Zoë."}'


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((greet,), "name as a str"),
        (("greet", ["Zoë"]), "It got list"),
        (("greet", {"on": date(2026, 1, 1)}), "date is not JSON"),
        (("greet", {"n": float("nan")}), "dict of JSON values"),
    ],
)
def test_call_that_no_model_could_make_is_refused_at_once(arguments, words):
    with pytest.raises(TypeError, match=words):
        ToolCall(*arguments)


NO_TURNS = [
    {"is_fine": True},
    ("greet", {"name": "Zoë"}),
    ["Looking.", ToolCall("greet")],
    ValueError("Busy."),
    ModelError,
    b"Hi.",
    ModelReply(message="Hi."),
    AssistantMessage("", ToolCall("greet")),
    greet,
    lambda: "Hi.",
    None,
]


@pytest.mark.parametrize("turn", NO_TURNS)
def test_mistake_in_a_script_is_refused_at_once(turn):
    with pytest.raises(TypeError, match=r"Turn 2 of the script is .* Write text"):
        ScriptedModel(["Hi.", turn])


def test_turn_needs_a_list_around_it():
    with pytest.raises(TypeError, match="takes a list of turns"):
        ScriptedModel(ToolCall("greet"))


@pytest.mark.parametrize("turns", [[lambda request: None], iter([{"is_fine": True}])])
async def test_mistake_that_shows_only_when_played_is_the_runs_error(turns):
    async with TestClient(app_on(ScriptedModel(turns))) as client:
        error = (await events_of(client))[-1].run_failed.error
    assert error.message.startswith("Turn 1 of the script is")
