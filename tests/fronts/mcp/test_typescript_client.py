"""The official TypeScript client, which checks each result against its output schema."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import ROOT
from tests.support.processes import DEMO, TOOLWIRE, serving

pytestmark = [pytest.mark.toolchain, pytest.mark.timeout(300)]

PACKAGE = "@modelcontextprotocol/client@2.6.0"


@pytest.fixture(scope="module")
def caller():
    folder = ROOT / ".cache" / "mcp-caller"
    folder.mkdir(parents=True, exist_ok=True)
    install = ["npm", "install", "--prefix", folder, "--no-audit", "--no-fund", PACKAGE]
    subprocess.run(install, check=True)
    script = shutil.copy(Path(__file__).with_name("caller.mjs"), folder)
    return lambda *target: json.loads(subprocess.check_output(["node", script, *target]))


def check_demo(seen):
    [weather] = [tool for tool in seen["tools"] if tool["name"] == "weather"]
    assert weather["annotations"]["readOnlyHint"]
    assert "conditions" in weather["outputSchema"]["properties"]
    assert seen["weather"]["structuredContent"]["conditions"] == "snow showers"
    assert seen["missing"]["isError"]
    assert "CITY_NOT_FOUND" in seen["missing"]["content"][0]["text"]
    assert seen["expenses"]["structuredContent"]["count"] > 0
    assert seen["time"]["structuredContent"]["utc"].endswith("Z")


def test_demo_tools_are_listed_and_called_over_http(caller):
    with serving(DEMO, "--http-port", 0) as server:
        seen = caller(re.search(r"http://\S+", server.log)[0] + "/mcp")
    check_demo(seen)
    assert seen["progress"] == ["Searching the ledger"]


def test_demo_tools_are_listed_and_called_over_stdio(caller):
    check_demo(caller(TOOLWIRE, "mcp", DEMO))
