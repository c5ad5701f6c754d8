import json
import subprocess
from contextlib import contextmanager

from tests.support.processes import TOOLWIRE

NOISY_APP = '''
import os, sys
from collections.abc import Iterator
from decimal import Decimal
from toolwire import Agent, App, Inject, tool

print("noise at import")

class Log: ...

def open_log() -> Iterator[Log]:
    yield Log()
    print("noise at teardown")

@tool(scopes=["chatter"])
def chatter(log: Inject[Log]) -> str:
    """Prints, and reads."""
    print("noise from print", end="")
    os.system("echo noise from a child")
    return "read " + repr(sys.stdin.read())

@tool(description="d")
def quote(price: Decimal) -> Decimal:
    return price

@tool(description="d", deduplicate=True)
def pay() -> None: ...

clerk = Agent("clerk", "Pay.", "openai/gpt", [pay])
desk = Agent("desk", "Ask.", "openai/gpt", [clerk.as_tool()])
app = App("noisy", tools=[chatter, quote, pay, desk.as_tool()])
app.provide(open_log, scope="app")
'''


@contextmanager
def started(folder):
    """Gives the process, and a function that sends it a request whose params are JSON text."""
    (folder / "app.py").write_text(NOISY_APP)
    command = [TOOLWIRE, "mcp", "app.py", "--scope", "chatter"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, cwd=folder, text=True, **pipes) as server:

        def ask(method, params="{}"):
            request = f'{{"jsonrpc": "2.0", "id": 1, "method": "{method}", "params": {params}}}'
            print(request, file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())["result"]

        try:
            client = {"name": "test", "version": "1"}
            hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
            ask("initialize", json.dumps(hello))
            yield server, ask
        finally:
            server.kill()


def test_what_the_app_prints_or_reads_stays_out_of_the_protocol(tmp_path):
    with started(tmp_path) as (server, ask):
        result = ask("tools/call", '{"name": "chatter"}')
        rest, log = server.communicate(timeout=60)
    assert result["structuredContent"] == {"result": "read ''"}
    assert (rest, server.returncode) == ("", 0)
    for source in ("at import", "from print", "from a child", "at teardown"):
        assert f"noise {source}" in log


def test_tools_that_need_no_database_are_served_with_every_digit(tmp_path):
    price = "12345678901234567890.1234567890"
    with started(tmp_path) as (server, ask):
        listed = ask("tools/list")["tools"]
        result = ask("tools/call", f'{{"name": "quote", "arguments": {{"price": {price}}}}}')
        _, log = server.communicate(timeout=60)
    assert [tool["name"] for tool in listed] == ["chatter", "quote"]
    assert "Not serving clerk, desk, pay" in log
    assert result["structuredContent"] == {"result": price}
