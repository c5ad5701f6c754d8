import pytest

from tests.support import bodies, events_of
from toolwire import Agent, App, StartupError
from toolwire.models import MissingKeyError, ModelError, Usage
from toolwire.testing import ScriptedModel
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
