import json
import socket
import sys

import pytest

from tests.support.commands import run_command
from tests.support.processes import serving, toolwire
from toolwire.version import __version__

APP = '''
import logging
from toolwire import Agent, App, tool
from toolwire.testing import ScriptedModel

@tool
async def echo(text: str = "", number: int = 0) -> dict[str, str | int]:
    """Returns [bold]its[/bold] input."""
    logging.getLogger("mine").warning("Echoing.")
    return {"text": text, "number": number}

app = App("mine", tools=[echo], agents=[
    Agent("talker", "", ScriptedModel(iter(lambda: "[red]Hi\\x1b[2J", None))),
    Agent("broken", "", ScriptedModel([])),
])
unsound = App("mine", tools=[int, echo, echo], agents=[Agent("a", "", "nowhere/x")])
'''


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    (folder / "mine.py").write_text(APP)
    return folder


@pytest.fixture(scope="module")
def server(folder):
    with serving("mine", cwd=folder) as server:
        yield server


@pytest.fixture
def command(server):
    return lambda *arguments: run_command(*arguments, "--server", server.address)


def test_version_is_printed():
    result = run_command("--version")
    assert (result.returncode, result.stdout) == (0, f"toolwire {__version__}\n")


def test_demo_calls_a_tool_streams_a_run_and_prints_its_trace(tmp_path):
    result = toolwire("demo", cwd=tmp_path)
    assert (result.returncode, result.stderr) == (0, "")
    for words in (
        "partly cloudy",
        "€904.60",
        "scripted",
        "── invoke_agent",
        "── execute_tool weather",
    ):
        assert words in result.stdout


def test_tools_are_listed_for_people_and_for_programs(command):
    assert "[bold]its[/bold]" in command("tools").stdout
    [listed] = json.loads(command("tools", "--json").stdout)
    assert list(listed["input_schema"]["properties"]) == ["text", "number"]


def test_call_keeps_every_digit_and_the_apps_log_gets_the_ids(server):
    input = '\ufeff{"number": 9007199254740993, "text": "é"}'
    result = toolwire("call", "echo", "-", "--json", "--server", server.address, input=input)
    assert result.stdout == '{"text": "é", "number": 9007199254740993}\n'
    assert "mine: Echoing. call_id=call_" in server.log


def test_failed_call_exits_non_zero(command):
    result = command("call", "echo", '{"txet": ""}')
    assert (result.returncode, result.stdout) == (1, "")
    assert "Did you mean 'text'?" in result.stderr
    assert json.loads(command("call", "ehco", "--json").stdout)["error"]["code"] == "ToolNotFound"


def test_run_prints_model_text_as_text(command):
    assert command("run", "talker", "Hi").stdout == "[red]Hi\\u001b[2J\n"
    last = json.loads(command("run", "talker", "Hi", "--json").stdout.splitlines()[-1])
    assert last["run_completed"]["text"] == "[red]Hi\x1b[2J"


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_failed_run_exits_non_zero(command, flags):
    result = command("run", "broken", "Hi", *flags)
    assert result.returncode == 1
    assert "ModelFailed" in result.stdout + result.stderr


def test_server_that_is_not_there_is_named():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        result = run_command("tools", "--server", address)
    assert result.returncode == 1
    assert f"Cannot reach {address}" in result.stderr


@pytest.mark.parametrize(
    ("reference", "code", "words"),
    [
        ("mine.py", 0, "mine is sound"),
        ("mine:unsound", 1, "3 problems"),
        ("mine.py:other", 1, "Did you mean mine.py:app?"),
        ("absent", 1, "no module 'absent'"),
        ("absent.py", 1, "no file 'absent.py'"),
    ],
)
def test_check_reports_without_a_traceback(folder, monkeypatch, reference, code, words):
    monkeypatch.chdir(folder)
    result = run_command("check", reference)
    sys.modules.pop("mine", None)
    assert result.returncode == code
    assert words in result.stdout + result.stderr
    assert "Traceback" not in result.stderr
