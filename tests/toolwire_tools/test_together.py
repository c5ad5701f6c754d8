"""The built-in tools from the command line, in a run, and in the demo."""

import json
import subprocess
import sys

import pytest

from tests.support import bodies, events_of
from tests.support.commands import run_command
from tests.support.processes import serving
from tests.toolwire_tools.loopback import reply
from tests.toolwire_tools.search_apis import KEY, install
from toolwire import Agent, App
from toolwire.testing import ScriptedModel, TestClient, ToolCall
from toolwire_tools import HttpGetOptions, HttpGetTool, JsonExtractTool
from toolwire_tools.demo import create_app

APP = """
from toolwire_tools import HttpGetOptions
from toolwire_tools.demo import app

app.provide_value(HttpGetOptions(allowed_hosts=["127.0.0.1:{port}"]))
"""


@pytest.fixture
def calls(site, monkeypatch):
    """Each tool's arguments, and some of the output that they give."""
    site.pages["/"] = reply("<h1>Hello</h1>", content_type="text/html")
    install(site, "brave", total=1)
    monkeypatch.setenv("BRAVE_API_KEY", KEY)
    monkeypatch.setenv("WEB_SEARCH_BASE_URL", site.url)
    return {
        "calculator": ({"expression": "2^10 + 1"}, "2^10 + 1 = 1025"),
        "datetime": ({"timezone": "asia/tokyo", "format": "zzz"}, "+09:00"),
        "http_get": ({"url": site.url}, "Hello"),
        "json_extract": ({"json": "[9007199254740993]", "path": "[0]"}, 9007199254740993),
        "web_search": (
            {"query": "q"},
            [{"title": "Hit 0", "url": "https://hit.test/0", "snippet": "About 0."}],
        ),
    }


def test_each_works_from_the_command_line(calls, site, tmp_path):
    (tmp_path / "app.py").write_text(APP.format(port=site.port))
    with serving(tmp_path / "app.py") as server:
        for name, (arguments, expected) in calls.items():
            done = run_command("call", name, json.dumps(arguments), "--server", server.address)
            assert done.returncode == 0, done.stderr
            assert expected in json.loads(done.stdout).values()
        assert KEY not in server.log


async def test_each_works_in_a_run(calls, site):
    app = create_app()
    app.provide_value(HttpGetOptions(allowed_hosts=[f"127.0.0.1:{site.port}"]))
    turn = [ToolCall(name, json.dumps(arguments)) for name, (arguments, _) in calls.items()]
    async with TestClient(app, model=ScriptedModel([turn, "Done."])) as client:
        completed = bodies(await events_of(client, "assistant"), "tool_call_completed")
    outputs = {call.tool_name: json.loads(call.output_json) for call in completed}
    for name, (_, expected) in calls.items():
        assert expected in outputs[name].values()


async def test_agent_chains_http_get_into_json_extract(serve, site):
    site.pages["/orders"] = reply({"orders": [{"id": 1}, {"id": 2**64 + 1}]})

    def last(request):
        return json.loads(request.messages[-1].content)

    model = ScriptedModel(
        [
            ToolCall("http_get", json.dumps({"url": f"{site.url}/orders"})),
            lambda request: ToolCall(
                "json_extract", json.dumps({"json": last(request)["text"], "path": "orders[-1].id"})
            ),
            lambda request: f"Order {last(request)['value']}.",
        ]
    )
    agent = Agent(name="agent", instructions="", model=model, tools=[HttpGetTool, JsonExtractTool])
    app = App("test", agents=[agent])
    app.provide_value(HttpGetOptions(allowed_hosts=["127.0.0.1"]))
    events = await events_of(await serve(app))
    assert events[-1].run_completed.text == "Order 18446744073709551617."


async def test_demo_has_web_search_only_with_a_key(monkeypatch):
    async def has_search(app):
        async with TestClient(app) as client:
            return "web_search" in [tool.name for tool in await client.list_tools()]

    assert not await has_search(create_app())
    monkeypatch.setenv("TAVILY_API_KEY", KEY)
    assert await has_search(create_app())
    assert not await has_search(create_app(web_search=False))


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ("What is 2^10 + 1?", "2^10 + 1 = 1025."),
        ("What's 6 times 7.", "6 * 7 = 42."),
        ("What is 15% of 80, and the square root of 81?", "15 / 100 * 80 = 12. sqrt(81) = 9."),
        ("Work out max(2, 3) * (1 + 1)", "= 6."),
        ("What is 1,000 + 1?", "thousands"),
        ("Was 2026-03-04 in Q1, e.g. for a 3-day trip?", "Ask about"),
    ],
)
async def test_offline_model_does_sums(question, words):
    async with TestClient(create_app()) as client:
        assert words in (await events_of(client, "assistant", question))[-1].run_completed.text


def test_importing_the_demo_loads_no_heavy_library():
    script = "import sys, toolwire_tools.demo; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "toolwire_tools.calculator" in loaded
    assert {"mpmath", "lxml", "httpx", "httpcore", "webencodings"}.isdisjoint(loaded)
