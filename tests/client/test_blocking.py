"""`Client` runs the coroutines of `AsyncClient`, and nothing about it may show that."""

import asyncio
import inspect
import pydoc
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import ROOT, eventually, kinds
from tests.support.processes import serving
from toolwire import Agent, App, tool
from toolwire.testing import ScriptedModel, ToolCall
from toolwire_client import AsyncClient, Client

CALLS = [name for name, _ in inspect.getmembers(AsyncClient, callable) if not name.startswith("_")]


@pytest.fixture(scope="module")
def address():
    with serving() as server:
        yield server.address


@pytest.fixture
def client(address):
    with Client(address) as client:
        yield client


@pytest.mark.parametrize("name", CALLS)
def test_call_looks_like_a_plain_method_with_the_async_ones_parameters(name):
    method, twin = getattr(Client, name), getattr(AsyncClient, name)
    assert method.__qualname__ == f"Client.{name}"
    assert method.__doc__ == twin.__doc__
    assert inspect.signature(method).parameters == inspect.signature(twin).parameters
    assert not inspect.iscoroutinefunction(inspect.unwrap(method))
    assert "Async" not in pydoc.render_doc(method)


def test_type_checker_knows_each_calls_parameters_and_result(tmp_path):
    program = tmp_path / "program.py"
    program.write_text(
        """
from collections.abc import Iterator
from typing import Any, assert_type
from toolwire_client import AsyncClient, AsyncRun, Client, Run, v1

def blocking(client: Client) -> None:
    assert_type(client.invoke(name="a", timeout=1), dict[str, Any])
    assert_type(client.list_runs(agent="a"), Iterator[v1.Run])
    with client.run("a", "Go.", token="t") as run, client.watch_run("1") as watch:
        assert_type((run, watch), tuple[Run, Run])
    client.invoke("a", timeuot=1)  # type: ignore[call-arg]
    client.run("a", "Go.", timeout="1")  # type: ignore[arg-type]
    client.list_runs("a")  # type: ignore

async def awaiting(client: AsyncClient) -> None:
    assert_type(await client.invoke("a"), dict[str, Any])
    async with client.run("a", "Go.") as run:
        assert_type(run, AsyncRun)
    await client.invoke("a", timeuot=1)  # type: ignore[call-arg]

class Own(Client):
    def get_tool(self, name: str, **options: Any) -> v1.Tool:
        return super().get_tool(name, **options)
"""
    )
    # Strict mode reports an ignore that is not needed, so each one stands for an error.
    command = [sys.executable, "-m", "mypy", "--cache-dir", tmp_path / "cache", program]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


def test_threads_share_a_client(client):
    def add(number):
        return client.invoke("calculator", {"expression": f"{number} + 1"})["result"]

    with ThreadPoolExecutor(8) as threads:
        assert list(map(int, threads.map(add, range(40)))) == list(range(1, 41))


def test_run_outlives_the_event_loop_that_it_was_first_read_in(client):
    async def first(run):
        return next(run)

    with client.run(client.list_agents()[0].name, "Hello.") as run:
        assert asyncio.run(first(run)).HasField("run_started")
        assert kinds(run)[-1] == "run_completed"


async def test_ctrl_c_interrupts_a_read_and_cancels_the_run(serve):
    started, cancelled = threading.Event(), threading.Event()

    @tool(description="d")
    async def hang() -> None:
        started.set()
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.set()

    app = App("test", agents=[Agent("agent", "", ScriptedModel([ToolCall("hang")]), [hang])])
    program = f"""
import signal
from toolwire_client import Client
signal.signal(signal.SIGINT, signal.default_int_handler)
client = Client({(await serve(app)).server.address!r})
try:
    with client.run("agent", "Go.") as run:
        run.result()
except KeyboardInterrupt:
    print(client.get_tool("hang").name, flush=True)
    input()
"""
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-c", program, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    try:
        await eventually(started.is_set, timeout=60)
        process.send_signal(signal.SIGINT)
        assert await process.stdout.readline() == b"hang\n"
        await eventually(cancelled.is_set)
    finally:
        process.kill()
        await process.wait()
