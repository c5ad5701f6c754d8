import asyncio
import json
import os
import subprocess
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack

import grpc
import pytest

from tests.support.commands import run_command
from tests.support.processes import TOOLWIRE, toolwire
from toolwire import File, ToolContext, ToolError, tool
from toolwire_client import v1


async def command(address, *arguments):
    return await asyncio.to_thread(run_command, *arguments, "--server", address)


@pytest.fixture
async def stand_in():
    """Serves some gRPC handlers of one service of toolwire.v1, and returns the address."""
    async with AsyncExitStack() as stack:

        async def start(service, **handlers):
            generic = grpc.method_handlers_generic_handler(f"toolwire.v1.{service}", handlers)
            server = grpc.aio.server(handlers=[generic])
            port = server.add_insecure_port("127.0.0.1:0")
            await server.start()
            stack.push_async_callback(server.stop, None)
            return f"127.0.0.1:{port}"

        yield start


async def test_items_are_printed_as_they_come_and_progress_goes_to_stderr(serve):
    released = asyncio.Event()

    @tool(description="d")
    async def rows(context: ToolContext) -> AsyncIterator[dict[str, int]]:
        context.report_progress("[red]Reading\x1b", 0.5)
        yield {"id": 2**53 + 1}
        await released.wait()
        yield {"id": 2}

    arguments = ("call", "rows", "--json", "--server", (await serve(rows)).server.address)
    process = await asyncio.create_subprocess_exec(
        TOOLWIRE, *arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )
    try:
        assert await process.stdout.readline() == b'{"id": 9007199254740993}\n'
    finally:
        released.set()
    assert await process.communicate() == (b'{"id": 2}\n', b"[red]Reading\\u001b (50%)\n")
    assert process.returncode == 0


async def test_generator_with_no_items_prints_nothing(serve):
    @tool(description="d")
    async def rows() -> AsyncIterator[int]:
        for number in ():
            yield number

    @tool(description="d")
    async def page() -> dict[str, list[int]]:
        return {"items": []}

    address = (await serve(rows, page)).server.address
    result = await command(address, "call", "rows", "--json")
    assert (result.returncode, result.stdout) == (0, "")
    assert (await command(address, "call", "page", "--json")).stdout == '{"items": []}\n'


async def test_tool_that_fails_as_unimplemented_is_not_run_again(serve):
    calls = []

    @tool(description="d")
    async def pay() -> None:
        calls.append("pay")
        raise ToolError("Not yet.", status="UNIMPLEMENTED")

    result = await command((await serve(pay)).server.address, "call", "pay")
    assert (result.returncode, calls) == (1, ["pay"])


@pytest.mark.parametrize(
    ("flags", "data"), [([], '[File "a.png": image/png, 3 bytes]'), (["--json"], "////")]
)
async def test_terminal_gets_base64_only_with_json(serve, flags, data):
    @tool(description="d")
    async def picture() -> File:
        return File(b"\xff" * 3, "image/png", "a.png")

    arguments = ("call", "picture", *flags, "--server", (await serve(picture)).server.address)
    screen, terminal = os.openpty()
    try:
        process = await asyncio.create_subprocess_exec(TOOLWIRE, *arguments, stdout=terminal)
        assert await process.wait() == 0
        assert json.loads(os.read(screen, 4096))["data"] == data
    finally:
        os.close(screen)
        os.close(terminal)


async def test_run_sends_files_and_context(stand_in, tmp_path):
    requests = []

    async def run(data, context):
        requests.append(v1.RunAgentRequest.FromString(data))
        yield v1.RunEvent(run_completed=v1.RunCompleted()).SerializeToString()

    address = await stand_in("AgentService", RunAgent=grpc.unary_stream_rpc_method_handler(run))
    unknown = "application/octet-stream"
    types = {"my scan.PDF": "application/pdf", "rows.csv.gz": unknown, "README": unknown}
    for name in types:
        (tmp_path / name).write_bytes(b"\xff\x00")
    flags = [f"--file={tmp_path / name}" for name in types]
    result = await command(address, "run", "a", "Hi", *flags, "--context", '{"price": 0.10}')
    assert result.returncode == 0, result.stderr
    result = await command(address, "run", "a", "Hi", "--file", tmp_path / "absent.png")
    assert (result.returncode, "absent.png" in result.stderr) == (2, True)

    [request] = requests
    assert request.context_json == '{"price": 0.10}'
    assert list(request.files) == [
        v1.File(data=b"\xff\x00", media_type=kind, name=name) for name, kind in types.items()
    ]


@tool(description="d")
async def greet(customer: str, context: ToolContext) -> str:
    context.report_progress(customer)
    return customer[::-1]


async def test_text_goes_both_ways_in_an_ascii_locale(serve):
    address = (await serve(greet)).server.address
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    arguments = ("call", "greet", '{"customer": "Zoë😀"}', "--server", address)
    result = await asyncio.to_thread(toolwire, *arguments, env=locale)
    assert (result.returncode, result.stderr) == (0, "Zo\\u00eb\\ud83d\\ude00\n")
    assert result.stdout.isascii()
    assert json.loads(result.stdout) == {"result": "😀ëoZ"}


@pytest.mark.parametrize(
    ("arguments", "fault"),
    [
        (["call", "greet", '{"customer": "\udcff"}'], "nor in UTF-8"),
        (["run", "clerk", "\udcff"], "nor in UTF-8"),
        (["tools", "--token", "sécret"], "printable ASCII"),
        (["call", "greet", "--idempotency-key", "Zoë"], "printable ASCII"),
    ],
)
async def test_argument_that_cannot_be_sent_is_wrong_usage(serve, arguments, fault):
    result = await command((await serve(greet)).server.address, *arguments)
    assert (result.returncode, fault in result.stderr) == (2, True)
    assert "cret" not in result.stderr


async def test_suggestion_ends_with_its_question_mark(serve):
    result = await command((await serve(greet)).server.address, "call", "greet", '{"custmer": ""}')
    assert result.stderr.endswith("Did you mean 'customer'?\n")
