"""The official Python client, in the protocol's current form and in its older one."""

import asyncio
import json

import httpx2
import pytest
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.fronts.http.common import BIG, Waiter, successor, whoami
from tests.support import eventually
from tests.support.processes import DEMO, TOOLWIRE
from toolwire import App, Principal, ToolContext, tool
from toolwire_tools.demo import create_app


@pytest.fixture(params=["auto", "legacy"])
def mode(request):
    return request.param


@pytest.fixture
def url(serve):
    async def start(*hosted, **settings):
        return (await serve(*hosted, http_port=0, **settings)).server.http_url + "/mcp"

    return start


async def check_demo(client):
    tools = {tool.name: tool for tool in (await client.list_tools()).tools}
    assert tools["weather"].input_schema["required"] == ["city"]
    assert "temperature_c" in tools["weather"].output_schema["properties"]
    assert tools["weather"].annotations.read_only_hint
    for name, arguments, key, expected in [
        ("weather", {"city": "Oslo"}, "conditions", "snow showers"),
        ("text_stats", {"text": "a b"}, "words", 2),
        ("expense_search", {"year": 1900}, "count", 0),
    ]:
        result = await client.call_tool(name, arguments)
        assert result.structured_content[key] == expected
        assert json.loads(result.content[0].text) == result.structured_content


async def test_demo_tools_are_listed_and_called_over_http(url, mode):
    async with Client(await url(create_app()), mode=mode) as client:
        await check_demo(client)


async def test_demo_tools_are_listed_and_called_over_stdio(mode):
    command = StdioServerParameters(command=TOOLWIRE, args=["mcp", DEMO])
    async with Client(command, mode=mode, read_timeout_seconds=60) as client:
        await check_demo(client)


async def test_values_and_errors_arrive_whole(url, mode):
    @tool
    async def nothing() -> None:
        """Returns null."""

    async with Client(await url(successor, nothing), mode=mode) as client:
        for number in (BIG + 1, 10**30):
            result = await client.call_tool("successor", {"number": number})
            assert result.structured_content == {"result": number + 1}
        assert (await client.call_tool("nothing")).structured_content == {"result": None}
        invalid = await client.call_tool("successor", {"number": "x"})
        error = json.loads(invalid.content[0].text)["error"]
        assert invalid.is_error
        assert (error["code"], error["violations"][0]["field"]) == ("ToolInputInvalid", "number")


async def test_progress_rises_and_comes_before_the_result(url, mode):
    @tool
    def work(context: ToolContext) -> str:
        """Reports from a thread."""
        for message, fraction in [("a", None), ("b", 0.5), ("c", 0.25), ("d", 1)]:
            context.report_progress(message, fraction)
        return "done"

    reports = []

    async def on_progress(progress, total, message):
        reports.append((progress, total, message))

    async with Client(await url(work), mode=mode) as client:
        await client.call_tool("work", progress_callback=on_progress)
        await eventually(lambda: len(reports) == 4)
    figures, totals, messages = zip(*reports, strict=True)
    assert (messages, totals) == (tuple("abcd"), (None, 1, 1, 1))
    assert list(figures) == sorted(set(figures))
    assert (figures[1], figures[3]) == (0.5, 1)


async def test_caller_reaches_only_tools_in_its_scopes_that_need_no_approval(url):
    @tool(requires_approval=True, approval_scope="refunds")
    async def refund() -> str:
        """Refunds."""
        return "refunded"

    @tool(scopes=["admin"])
    async def purge() -> str:
        """Purges."""
        return "purged"

    def authenticate(metadata, _):
        return Principal(metadata["x-user"], scopes=["refunds"])

    address = await url(App("test", tools=[refund, purge, whoami], authenticator=authenticate))
    async with (
        httpx2.AsyncClient(headers={"x-user": "ada"}) as http,
        Client(streamable_http_client(address, http_client=http)) as client,
    ):
        [listed] = (await client.list_tools()).tools
        assert (listed.name, listed.annotations.read_only_hint) == ("whoami", False)
        assert (await client.call_tool("whoami")).structured_content["subject"] == "ada"
        assert "PermissionDenied" in (await client.call_tool("purge")).content[0].text
        with pytest.raises(MCPError, match=r"No tool is named 'refund'\. Tools: whoami\."):
            await client.call_tool("refund")


async def test_client_that_leaves_cancels_its_call(url, mode, errors_logged):
    waiter = Waiter()
    address = await url(waiter.tool)

    async def call():
        async with Client(address, mode=mode) as client:
            await client.call_tool("wait")

    calling = asyncio.create_task(call())
    await waiter.started.wait()
    calling.cancel()
    await waiter.cancelled.wait()
    await asyncio.wait([calling])
    assert errors_logged() == []


async def test_stopping_cuts_a_call_that_outlasts_the_grace(serve, mode, errors_logged):
    waiter = Waiter()
    server = (await serve(waiter.tool, http_port=0, shutdown_grace=0)).server
    async with Client(f"{server.http_url}/mcp", mode=mode) as client:
        calling = asyncio.create_task(client.call_tool("wait"))
        await waiter.started.wait()
        await server.__aexit__()
        with pytest.raises(MCPError):
            await calling
    assert waiter.cancelled.is_set()
    assert errors_logged() == []


async def test_call_joins_the_trace_of_the_header(url, spans):
    request = {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": "successor", "arguments": {"number": 1}},
    }
    headers = {"traceparent": f"00-{'ab' * 16}-{'cd' * 8}-01"}
    async with httpx2.AsyncClient(headers=headers) as http:
        await http.post(await url(successor), json=request)
    assert [span.context.trace_id for span in spans("execute_tool")] == [int("ab" * 16, 16)]
