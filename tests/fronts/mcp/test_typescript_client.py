"""The official TypeScript client, which checks each result against its output schema."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.npm import npm_package
from tests.support.processes import DEMO, TOOLWIRE, serving

pytestmark = [pytest.mark.toolchain, pytest.mark.timeout(300)]

PACKAGE = "@modelcontextprotocol/client@2.6.0"
DEMO_CALLS = {
    "weather": ["weather", {"city": "Oslo"}],
    "missing": ["weather", {"city": "Atlantis"}],
    "expenses": ["expense_search", {}],
    "time": ["server_time", {}],
}
LOOSE = '''
from datetime import datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from pydantic import AnyUrl, BaseModel, Field
from toolwire import App, File, tool

class Times(BaseModel):
    naive: datetime = datetime(2031, 2, 3, 4, 5)
    opens: list[time] = [time(9, 30)]
    takes: dict[str, timedelta] = {"a": timedelta(seconds=1.5), "b": timedelta(days=-1)}
    price: Decimal | None = Decimal("1E+3")
    link: AnyUrl = AnyUrl("https://example.com/a|b")
    file: Path = Path("a b")
    left: int = Field(1, ge=0)

@tool
def times() -> Times:
    """Gives what Python allows and JSON Schema's formats do not."""
    output = Times()
    output.left -= 2
    return output

@tool
def echo(files: list[File]) -> list[File]:
    """Gives the files back."""
    return files

app = App("loose", tools=[times, echo])
'''


@pytest.fixture(scope="module")
def caller(tmp_path_factory):
    folder = tmp_path_factory.mktemp("caller")
    script = shutil.copy(Path(__file__).with_name("caller.mjs"), folder)
    (folder / "node_modules").symlink_to(npm_package(PACKAGE) / "node_modules")

    def call(*target, calls=DEMO_CALLS):
        return json.loads(subprocess.check_output(["node", script, json.dumps(calls), *target]))

    return call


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
        seen = caller(server.http_url + "/mcp")
    check_demo(seen)
    assert seen["progress"] == ["Searching the ledger"]


def test_demo_tools_are_listed_and_called_over_stdio(caller):
    check_demo(caller(TOOLWIRE, "mcp", DEMO))


def test_every_success_fits_the_published_schema(caller, tmp_path):
    (app := tmp_path / "loose.py").write_text(LOOSE)
    seen = caller(TOOLWIRE, "mcp", app, calls={"times": ["times", {}]})
    output = seen["times"]["structuredContent"]
    assert (output["naive"], output["opens"]) == ("2031-02-03T04:05:00", ["09:30:00"])
    assert (output["takes"]["a"], output["left"]) == ("PT1.5S", -1)


def test_files_go_in_and_come_out_as_content_that_fits_the_schema(caller, tmp_path):
    (app := tmp_path / "loose.py").write_text(LOOSE)
    kinds = ("image/png", "audio/wav", "application/pdf", "text/plain")
    files = [{"data": "aGk/", "media_type": kind, "name": "é 1"} for kind in kinds]
    result = caller(TOOLWIRE, "mcp", app, calls={"echo": ["echo", {"files": files}]})["echo"]
    assert result["structuredContent"] == {"result": files}
    text, image, audio, pdf, note = result["content"]
    assert "aGk/" not in text["text"]
    assert (image["type"], audio["type"], image["data"]) == ("image", "audio", "aGk/")
    assert (pdf["resource"]["blob"], note["resource"]["text"]) == ("aGk/", "hi?")
