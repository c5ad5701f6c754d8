import json
import subprocess

from tests.support.processes import TOOLWIRE

NOISY_APP = '''
import os, sys
from collections.abc import Iterator
from toolwire import App, Inject, tool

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

app = App("noisy", tools=[chatter])
app.provide(open_log, scope="app")
'''


def test_what_the_app_prints_or_reads_stays_out_of_the_protocol(tmp_path):
    (tmp_path / "app.py").write_text(NOISY_APP)
    command = [TOOLWIRE, "mcp", "app.py", "--scope", "chatter"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, cwd=tmp_path, text=True, **pipes) as server:

        def ask(number, method, **params):
            request = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
            print(json.dumps(request), file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())["result"]

        try:
            client = {"name": "test", "version": "1"}
            ask(1, "initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
            result = ask(2, "tools/call", name="chatter")
            rest, log = server.communicate(timeout=60)
        finally:
            server.kill()
    assert result["structuredContent"] == {"result": "read ''"}
    assert (rest, server.returncode) == ("", 0)
    for source in ("at import", "from print", "from a child", "at teardown"):
        assert f"noise {source}" in log
