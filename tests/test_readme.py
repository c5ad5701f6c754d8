"""The README's first example, from its Python to its Go."""

import asyncio
import runpy

import pytest

from tests.conformance.projects import commands, shell
from tests.support import ROOT
from tests.support.manual import blocks, run_toolwire
from tests.support.model_servers import ModelServer, Reply

PROGRAM = """
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"helpdesk-sdk/helpdeskv1"
	"helpdesk-sdk/toolwire"
)

func main() {
	client, _ := toolwire.NewClient(os.Args[1], toolwire.Options{})
	if err := call(context.Background(), client); err != nil {
		log.Fatal(err)
	}
}

func call(ctx context.Context, client *toolwire.Client) error {
%s
	return nil
}
"""


@pytest.mark.toolchain
@pytest.mark.timeout(600)
async def test_go_calls_the_typed_tool_and_agent(serve, tmp_path, monkeypatch):
    project, readme = tmp_path / "example", ROOT / "README.md"
    project.mkdir()
    (tmp_path / "app.py").write_text(blocks(readme, "python")[0])
    (project / "main.go").write_text(PROGRAM % blocks(readme, "go")[0])
    *write_sdk, last = blocks(readme, "sh")[1].splitlines()
    assert last == "toolwire serve app.py"
    for command in write_sdk:
        has_passed, printed = await asyncio.to_thread(run_toolwire, command, tmp_path)
        assert has_passed, printed
    add_sdk = commands(tmp_path / "sdk/README.md", "Add it to a project")
    shell(f"go mod init example\n{add_sdk}go mod tidy", project, SDK=tmp_path / "sdk")
    call = ("current_plan", '{"customer_id": "C-1042"}')
    turns = [Reply("", [call]), '{"name": "team", "seats": 6}']

    async with ModelServer("openai", turns) as model:
        for name, value in model.env.items():
            monkeypatch.setenv(name, value)
        server = (await serve(runpy.run_path(str(tmp_path / "app.py"))["app"])).server
        printed = await asyncio.to_thread(shell, f"go run . {server.address}", project)

    assert printed.endswith("Looking up C-1042\nMove from solo to team\n")
