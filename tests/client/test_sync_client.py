import asyncio

import pytest

from tests.support import eventually
from toolwire import Agent, App, tool
from toolwire.testing import ScriptedModel, ToolCall
from toolwire_client import Cancelled, Client, ToolNotFound


async def test_leaving_the_block_cancels_the_run(serve):
    cancelled = []

    @tool(description="d")
    async def hang() -> None:
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.append(True)

    app = App("test", agents=[Agent("agent", "", ScriptedModel([ToolCall("hang")]), [hang])])

    def leave_early(client):
        with client.run("agent", "Go.") as run:
            next(event for event in run if event.HasField("tool_call_started"))
        with pytest.raises(Cancelled):
            run.result()
        with pytest.raises(ToolNotFound):
            client.invoke("nothing")

    with Client((await serve(app)).server.address) as client:
        await asyncio.to_thread(leave_early, client)
        await eventually(lambda: cancelled)
