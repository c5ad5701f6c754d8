"""MCP's reference server, mounted, locked, and called from Go and by an agent."""

import json
import os
import socket
import subprocess

import pytest

from tests.support import bodies, events_of
from tests.support.npm import npm_package
from tests.support.processes import serving, toolwire
from toolwire_client import AsyncClient

pytestmark = [pytest.mark.toolchain, pytest.mark.timeout(600)]

PACKAGE = "@modelcontextprotocol/server-everything@2026.8.31"
APP = """
from toolwire import Agent, App, McpTools
from toolwire.testing import ScriptedModel, ToolCall

model = ScriptedModel([
    [
        ToolCall("get-sum", '{{"a": 2, "b": 3}}'),
        ToolCall("trigger-long-running-operation", '{{"duration": 0.2, "steps": 2}}'),
    ],
    lambda request: request.messages[-2].content,
])
agent = Agent("agent", "", model, [McpTools({where})])
app = App("everything", agents=[agent], contract="toolwire.lock.json", shared_types=False)
"""
CALLER = """
package main

import (
	"context"
	"fmt"
	"os"

	"toolwire"

	v1 "example/gen/everything/v1"
)

func main() {
	client, _ := toolwire.NewClient(os.Getenv("TOOLWIRE_SERVER"), toolwire.Options{})
	tools, ctx := v1.NewToolServiceClient(client.Conn()), context.Background()

	sum, _ := tools.GetSum(ctx, &v1.GetSumRequest{A: new(2.0), B: new(3.5)})
	fmt.Println(sum.GetText())

	city := v1.GetStructuredContentRequest_LOCATION_CHICAGO
	weather, _ := tools.GetStructuredContent(ctx, &v1.GetStructuredContentRequest{Location: &city})
	fmt.Println(weather.GetTemperature(), weather.GetConditions())

	image, _ := tools.GetTinyImage(ctx, &v1.GetTinyImageRequest{})
	fmt.Println(image.GetFiles()[0].GetMediaType(), string(image.GetFiles()[0].GetData()[1:4]))

	_, err := tools.Echo(ctx, &v1.EchoRequest{})
	fmt.Println(toolwire.CodeOf(err))
}
"""


@pytest.fixture(params=["stdio", "http"])
def where(request):
    """The keyword of McpTools that finds the server."""
    program = str(npm_package(PACKAGE) / "node_modules/.bin/mcp-server-everything")
    if request.param == "stdio":
        yield f"command={[program]!r}"
        return
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    env = os.environ | {"PORT": str(port)}
    with subprocess.Popen([program, "streamableHttp"], env=env, stderr=subprocess.PIPE) as server:
        try:
            assert any(b"listening" in line for line in server.stderr)
            yield f"url='http://127.0.0.1:{port}/mcp'"
        finally:
            server.kill()


async def test_reference_server_is_a_typed_service_and_an_agents_tools(workspace, where, tmp_path):
    (tmp_path / "app.py").write_text(APP.format(where=where))
    (tmp_path / "main.go").write_text(CALLER)
    workspace.shell("toolwire proto app.py --out proto && buf lint proto", tmp_path)
    assert toolwire("check", "app.py", cwd=tmp_path).returncode == 0
    workspace.start_go_project(tmp_path)

    with serving(tmp_path / "app.py") as server:
        printed = workspace.shell("go run .", tmp_path, TOOLWIRE_SERVER=server.address)
        async with AsyncClient(server.address) as client:
            events = await events_of(client)

    assert printed.splitlines()[-4:] == [
        "The sum of 2 and 3.5 is 5.5.",
        "36 Light rain / drizzle",
        "image/png PNG",
        "ToolInputInvalid",
    ]
    assert json.loads(events[-1].run_completed.text)["text"] == "The sum of 2 and 3 is 5."
    assert bodies(events, "tool_call_progress")[0].fraction == 0.5
    assert len(bodies(events, "tool_call_completed")) == 2
