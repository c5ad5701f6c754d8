import asyncio

from tests.support.commands import run_command
from toolwire import Agent, App
from toolwire.models import FallbackModel, Model, ModelError
from toolwire.testing import ScriptedModel, ToolCall


class Cut(Model):
    async def respond(self, request, on_text):
        await on_text("Half")
        raise ModelError("Cut.", "STREAM_CUT")


async def test_run_shows_waits_discarded_text_and_inner_agents(serve):
    expert = Agent("expert", "", FallbackModel([Cut(), ScriptedModel(["Known."])]))
    busy = ModelError("Busy.", "RATE_LIMITED", retryable=True, retry_after=0.1)
    model = ScriptedModel([busy, ToolCall("expert", '{"input":"Go."}'), "Done."])
    client = await serve(App("test", agents=[Agent("agent", "", model, [expert.as_tool()])]))

    arguments = "run", "agent", "Go.", "--include-inner-events", "--server", client.server.address
    result = await asyncio.to_thread(run_command, *arguments)

    assert result.stdout.splitlines() == [
        "(RATE_LIMITED: Busy. Waiting 0.1 s.)",
        "(attempt 2: the model starts this turn again, after RATE_LIMITED)",
        '-> expert {"input":"Go."}',
        "[expert] Half",
        "[expert] (STREAM_CUT: Cut. The text above is discarded.)",
        "[expert] (attempt 2: scripted/script starts this turn again, after STREAM_CUT)",
        "[expert] Known.",
        '<- expert {"result":"Known."}',
        "Done.",
    ]
