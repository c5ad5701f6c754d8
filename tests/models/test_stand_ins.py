"""The providers' own SDKs read the stand-ins as Toolwire does, so the stand-ins are faithful."""

from tests.support import events_of
from tests.support.model_servers import ModelServer, Reply
from toolwire import Agent, App, tool


@tool
async def lookup(key: str) -> str:
    """Looks a key up."""
    return key.upper()


async def test_run_over_chat_completions(serve, monkeypatch):
    turns = [Reply(calls=[("lookup", '{"key": "é"}')]), "It is É."]
    async with ModelServer("openai-chat", turns) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        client = await serve(App("test", agents=[Agent("agent", "", "openai-chat/m", [lookup])]))
        assert (await events_of(client))[-1].run_completed.text == "It is É."
    assert server.requests[1].body["messages"][-1]["content"] == '{"result":"É"}'
