"""A real server whose stderr is a pipe."""

import asyncio
import re
import subprocess
import sys
from contextlib import asynccontextmanager

import pytest

from tests.support import eventually
from tests.support.processes import TOOLWIRE, serving
from toolwire_client import AsyncClient

APP = """
import logging, sys
from toolwire import App, Principal, tool

{logging}

@tool(description="d")
async def ping() -> None: ...

app = App("t", tools=[ping], authenticator=lambda *_: Principal("x" * 10_000))
"""
CALLS = 1000


@asynccontextmanager
async def piped(folder, logging=""):
    (folder / "app.py").write_text(APP.format(logging=logging))
    command = [TOOLWIRE, "serve", folder / "app.py", "--port", "0"]
    process = await asyncio.to_thread(
        subprocess.Popen, command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    try:
        address = next(m[1] for line in process.stdout if (m := re.search(r" on (\S+)", line)))
        async with AsyncClient(address, timeout=60) as client:
            yield process, client
    finally:
        process.kill()
        process.communicate()


async def make_calls(client):
    for _ in range(CALLS // 50):
        assert await client.invoke_batch([("ping", None)] * 50) == [{"result": None}] * 50


@pytest.mark.parametrize("logging", ["", "logging.basicConfig(stream=sys.stdout)"])
async def test_calls_go_on_and_sigterm_works_when_nobody_reads(tmp_path, logging):
    async with piped(tmp_path, logging) as (process, client):
        await make_calls(client)
        process.terminate()
        assert await asyncio.to_thread(process.wait, 30) == 0


async def test_lines_that_a_stuck_reader_lost_are_counted(tmp_path):
    async with piped(tmp_path) as (process, client):
        await make_calls(client)
        kept = 0
        while not (
            report := re.search(r"(\d+) lines of <stderr>", line := process.stdout.readline())
        ):
            kept += 'outcome="OK"' in line
        assert 0 < kept == CALLS - int(report[1])


async def test_slow_reader_loses_nothing(tmp_path):
    async with piped(tmp_path) as (process, client):
        calls = asyncio.create_task(make_calls(client))
        calls.add_done_callback(lambda _: process.terminate())
        lines = []
        while line := await asyncio.to_thread(process.stdout.readline):
            lines.append(line)
            await asyncio.sleep(0.002)
        await calls
    assert sum('outcome="OK"' in line for line in lines) == CALLS


@pytest.mark.skipif(sys.platform != "linux", reason="It limits another process.")
async def test_lines_that_a_full_disk_lost_are_counted(tmp_path):
    import resource

    (tmp_path / "app.py").write_text(APP.format(logging=""))
    with serving(tmp_path / "app.py") as server:
        async with AsyncClient(server.address) as client:
            pid, limit = server.process.pid, resource.RLIMIT_FSIZE
            before = resource.prlimit(pid, limit, (1, resource.getrlimit(limit)[1]))
            await client.invoke_batch([("ping", None)] * 3)
            resource.prlimit(pid, limit, before)
            await client.invoke("ping")
        await eventually(lambda: "3 lines of <stderr> were lost" in server.log)
