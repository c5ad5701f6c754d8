"""The key file and the TLS files, replaced under a running server."""

import asyncio
import logging
import os
import shutil
import signal
import ssl
import subprocess
from collections import Counter
from contextlib import asynccontextmanager

import grpc
import httpx
import pytest
import trustme

from tests.support import eventually
from tests.support.processes import DEMO, TOOLWIRE, ServerProcess, launch, serving
from tests.support.tls import certificates
from toolwire import Agent, App, Principal, tool
from toolwire.access import watching
from toolwire.testing import ScriptedModel
from toolwire_client import AsyncClient, Unauthenticated

LIST_TOOLS = "/toolwire.v1.ToolService/ListTools"


@tool(description="d")
async def whoami(principal: Principal) -> str:
    return principal.subject


async def who(client, token):
    try:
        return (await client.invoke("whoami", token=token))["result"]
    except Unauthenticated:
        return None


def billing(*keys):
    return f"[keys.billing]\nkey = {list(keys)}\n"


@pytest.fixture
def keys(tmp_path):
    (path := tmp_path / "keys.toml").write_text(billing("old"))
    return path


@pytest.fixture(autouse=True)
def _quick_reloads(monkeypatch):
    monkeypatch.setattr(watching, "_SETTLE_SECONDS_WHEN_ASKED", 0.01)


@pytest.fixture
def quick_polls(monkeypatch):
    monkeypatch.setattr(watching, "_POLL_SECONDS", 0.01)
    monkeypatch.setattr(watching, "_SETTLE_SECONDS", 0.1)


@pytest.fixture
def logged(caplog):
    """Await it for the lines that hold some words, once there are enough of them."""
    caplog.set_level(logging.INFO, "toolwire")

    async def wait(words, times=1):
        def lines():
            return [line for line in caplog.messages if words in line]

        await eventually(lambda: len(lines()) >= times, timeout=30)
        return lines()

    return wait


def in_place_with_the_same_size_and_times(path, text):
    before = path.stat()
    path.write_text(text)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def by_rename(path, text):
    (new := path.with_suffix(".new")).write_text(text)
    new.replace(path)


def as_kubernetes_does(path, text):
    data, folder = path.with_name("..data"), path.with_name("..second")
    folder.mkdir()
    (folder / path.name).write_text(text)
    (link := path.with_name("..data_tmp")).symlink_to(folder.name)
    link.replace(data)
    shutil.rmtree(path.with_name("..first"))


@pytest.mark.parametrize(
    "replace", [in_place_with_the_same_size_and_times, by_rename, as_kubernetes_does]
)
@pytest.mark.usefixtures("quick_polls")
async def test_key_file_is_reloaded_however_it_is_replaced(serve, tmp_path, logged, replace):
    (tmp_path / "..first").mkdir()
    (tmp_path / "..data").symlink_to("..first")
    (keys := tmp_path / "keys.toml").symlink_to("..data/keys.toml")
    keys.write_text(billing("old"))
    client = await serve(whoami, api_keys_file=keys)
    assert [await who(client, key) for key in ("old", "new")] == ["billing", None]
    replace(keys, billing("new"))
    await logged("Reloaded the API keys")
    assert [await who(client, key) for key in ("old", "new")] == [None, "billing"]


BREAKS = {
    "cannot be read as TOML": lambda path: path.write_text('[keys.billing]\nkey = "hunter2'),
    "(name hidden)": lambda path: path.write_text('[keys]\nhunter2 = "billing"'),
    "have one API key": lambda path: path.write_text(
        billing("hunter2") + '[keys.other]\nkey = "hunter2"'
    ),
    "is not UTF-8": lambda path: path.write_text(billing("hunter2"), "utf-16"),
    "RecursionError": lambda path: path.write_text("hunter2 = " + "[" * 5000),
    "over the limit": lambda path: os.truncate(path, 17 * 1024 * 1024),
    "is not a file": lambda path: (path.unlink(), os.mkfifo(path)),
}


@pytest.mark.parametrize("words", BREAKS)
async def test_broken_key_file_keeps_the_last_good_one(serve, keys, logged, caplog, words):
    client = await serve(whoami, api_keys_file=keys)
    BREAKS[words](keys)
    client.server.reload()
    assert words in (await logged("Cannot reload the API keys"))[0]
    assert [await who(client, key) for key in ("old", "hunter2")] == ["billing", None]
    by_rename(keys, billing("new"))
    client.server.reload()
    await logged("Reloaded the API keys")
    assert await who(client, "new") == "billing"
    assert "hunter2" not in caplog.text


async def test_deleting_the_key_file_revokes_its_keys(serve, keys, logged):
    client = await serve(whoami, api_keys_file=keys)
    keys.unlink()
    client.server.reload()
    await logged("Reloaded the API keys")
    assert await who(client, "old") is None


@pytest.mark.usefixtures("quick_polls")
async def test_broken_file_is_reported_once(serve, keys, tmp_path, logged):
    (others := tmp_path / "others.toml").write_text(billing("old"))
    await serve(whoami, api_keys_file=keys)
    await serve(whoami, api_keys_file=others)
    keys.write_text("[")
    await logged("Cannot reload")
    # The second server's reloads show that the first has had time to look again.
    for times in (1, 2):
        others.write_text(billing(f"key-{times}"))
        await logged("Reloaded", times)
    assert len(await logged("Cannot reload")) == 1


@pytest.mark.usefixtures("quick_polls")
async def test_file_that_is_still_being_written_is_not_used(serve, keys, logged, monkeypatch):
    for name in ("_SETTLE_SECONDS", "_SETTLE_SECONDS_WHEN_ASKED"):
        monkeypatch.setattr(watching, name, 1)  # For a slow machine.
    client = await serve(whoami, api_keys_file=keys)
    with keys.open("w", buffering=1) as file:
        client.server.reload()
        # Each state on the way is valid, and lacks the caller's key.
        for number in range(300):
            file.write(f'[keys.k{number}]\nkey = "k{number}"\n')
            assert await who(client, "old") == "billing"
        file.write(billing("old"))
    await logged("Reloaded the API keys")
    assert await who(client, "k299") == "k299"


@pytest.mark.parametrize("text", ["", "version = 1", "[keys]", billing()])
async def test_file_with_no_keys_left_admits_nobody(serve, keys, logged, text):
    client = await serve(whoami, api_keys_file=keys, allow_anonymous=True)
    keys.write_text(text)
    client.server.reload()
    await logged("Reloaded the API keys")
    await logged("holds no keys")
    assert [await who(client, key) for key in ("old", None)] == [None, None]


async def test_plain_keys_outlast_the_files(serve, keys, logged):
    client = await serve(whoami, api_keys_file=keys, api_keys="plain")
    keys.write_text("")
    client.server.reload()
    await logged("Reloaded the API keys")
    assert (await who(client, "plain")).startswith("key-")


async def test_new_key_finds_the_durable_runs_of_the_old(serve, keys, logged, tmp_path):
    app = App("test", agents=[Agent("agent", "", ScriptedModel(["Done."]))])
    client = await serve(app, api_keys_file=keys, database=f"sqlite:///{tmp_path}/runs.db")
    run = await client.start_run("agent", "Go.", token="old")
    keys.write_text(billing("new"))
    client.server.reload()
    await logged("Reloaded the API keys")
    assert (await client.get_run(run.run_id, token="new")).run_id == run.run_id


async def test_embedded_server_leaves_signals_alone(serve, keys):
    before = signal.getsignal(signal.SIGHUP)
    await serve(whoami, api_keys_file=keys, http_port=0)
    assert signal.getsignal(signal.SIGHUP) is before


@asynccontextmanager
async def new_channel(address, trusted, identity=None):
    pair = (identity.client_key.read_bytes(), identity.client_cert.read_bytes()) if identity else ()
    credentials = grpc.ssl_channel_credentials(trusted.ca.read_bytes(), *pair)
    # Or channels to one address would share a connection.
    options = [("grpc.use_local_subchannel_pool", 1)]
    async with grpc.aio.secure_channel(address, credentials, options) as channel:
        yield channel


def tls_for_http(trusted, identity=None):
    context = ssl.create_default_context(cafile=trusted.ca)
    if identity:
        context.load_cert_chain(identity.client_cert, identity.client_key)
    return context


async def ports_open_to(server, trusted, identity=None):
    """Which ports serve a new connection from a client with this CA and this certificate."""

    async def over_grpc():
        async with new_channel(server.address, trusted, identity) as channel:
            await channel.unary_unary(LIST_TOOLS)(b"")

    async def over_http():
        async with httpx.AsyncClient(verify=tls_for_http(trusted, identity)) as client:
            (await client.get(f"{server.http_url}/v1/tools")).raise_for_status()

    errors = await asyncio.gather(over_grpc(), over_http(), return_exceptions=True)
    return [port for port, error in zip(["grpc", "http"], errors, strict=True) if not error]


@pytest.mark.usefixtures("quick_polls")
async def test_certificate_waits_for_its_key(serve, tmp_path, logged):
    old, new = certificates(tmp_path / "old"), certificates(tmp_path / "new")
    client = await serve(whoami, tls_cert=old.server_cert, tls_key=old.server_key, http_port=0)
    old.server_cert.write_text(new.server_cert.read_text(), "utf-8-sig")
    await logged("Cannot reload the TLS certificates")
    assert await ports_open_to(client.server, old) == ["grpc", "http"]
    shutil.copy(new.server_key, old.server_key)
    await logged("Reloaded the TLS certificates")
    assert await ports_open_to(client.server, new) == ["grpc", "http"]
    assert await ports_open_to(client.server, old) == []


async def test_client_ca_is_replaced_and_never_dropped(serve, tmp_path, logged):
    old, new = certificates(tmp_path / "old"), certificates(tmp_path / "new")
    ca = shutil.copy(old.ca, tmp_path / "clients.pem")
    tls = {"tls_cert": old.server_cert, "tls_key": old.server_key, "tls_client_ca": ca}
    server = (await serve(whoami, **tls, http_port=0)).server

    async def admitted():
        return [await ports_open_to(server, old, identity) for identity in (old, new, None)]

    ca.write_text("")
    server.reload()
    assert "tls_client_ca" in (await logged("Cannot reload"))[0]
    assert await admitted() == [["grpc", "http"], [], []]
    shutil.copy(new.ca, ca)
    server.reload()
    await logged("Reloaded the TLS certificates")
    assert await admitted() == [[], ["grpc", "http"], []]


APP = """
import asyncio, os, signal, time
from pathlib import Path
from toolwire import App, tool

released = asyncio.Event()

@tool(description="d")
async def hold() -> str:
    print("Holding.", flush=True)
    await released.wait()
    return "survived"

@tool(description="d")
async def release() -> None:
    released.set()

@tool(description="d")
async def fork() -> int:
    if not (child := os.fork()):
        os._exit(0)
    return (await asyncio.to_thread(os.waitpid, child, 0))[1]

app = App("test", tools=[hold, release, fork])
"""
QUICK_POLLS = """
from toolwire.access import watching
watching._POLL_SECONDS = watching._SETTLE_SECONDS = watching._SETTLE_SECONDS_WHEN_ASKED = 0.05
"""


async def printed(server, words, times=1):
    await eventually(lambda: server.log.count(words) >= times, timeout=60)


async def test_key_and_certificate_rotate_under_load_with_no_failed_call(tmp_path, keys):
    authority = trustme.CA()
    files = certificates(tmp_path / "live", authority)
    (tmp_path / "app.py").write_text(APP + QUICK_POLLS)
    flags = ["--tls-cert", files.server_cert, "--tls-key", files.server_key, "--http-port", 0]
    context = tls_for_http(files)
    credentials = grpc.ssl_channel_credentials(files.ca.read_bytes())
    token, calls, in_flight, served_certificates = "key-0", Counter(), Counter(), set()
    keys.write_text(billing(token))

    async def open_grpc():
        await client.list_tools(token=token)

    async def new_grpc():
        async with new_channel(server.address, files) as channel:
            metadata = [("authorization", f"Bearer {token}")]
            await channel.unary_unary(LIST_TOOLS)(b"", metadata=metadata)

    async def new_http():
        headers = {"authorization": f"Bearer {token}"}
        async with (
            httpx.AsyncClient(verify=context, timeout=60) as http,
            http.stream("GET", url, headers=headers) as response,
        ):
            tls = response.extensions["network_stream"].get_extra_info("ssl_object")
            served_certificates.add(tls.getpeercert()["serialNumber"])
            await response.raise_for_status().aread()

    async def repeat(call):
        while not held.done():
            in_flight[used := token] += 1
            await call()
            in_flight[used] -= 1
            calls[call.__name__] += 1

    async def is_accepted(key):
        try:
            return bool(await client.list_tools(token=key))
        except Unauthenticated:
            return False

    async def rotate(number):
        nonlocal token
        renewed = certificates(tmp_path / str(number), authority)
        reloads = {name: server.log.count(f"Reloaded the {name}") for name in ("API", "TLS")}
        by_rename(keys, billing(token, f"key-{number}"))
        shutil.copy(renewed.server_cert, files.server_cert)
        shutil.copy(renewed.server_key, files.server_key)
        if number % 2:
            server.process.send_signal(signal.SIGHUP)
        for name, times in reloads.items():
            await printed(server, f"Reloaded the {name}", times + 1)
        # A poll and a signal may both log a reload, so the keys themselves are tried.
        while not await is_accepted(f"key-{number}"):
            pass
        old, token = token, f"key-{number}"
        await eventually(lambda: len(served_certificates) > number and not in_flight[old])
        by_rename(keys, billing(token))
        while await is_accepted(old):
            pass
        await printed(server, "Reloaded the API", reloads["API"] + 2)
        with pytest.raises(Unauthenticated):
            await client.list_tools(token=old)

    with serving(tmp_path / "app.py", *flags, "--api-keys-file", keys) as server:
        url = f"{server.http_url}/v1/tools"
        # The first call that fails ends the group, and so the test.
        async with (
            AsyncClient(server.address, tls=credentials) as client,
            asyncio.TaskGroup() as load,
        ):
            held = load.create_task(client.invoke("hold", token=token))
            await printed(server, "Holding.")
            await new_http()
            for call in [open_grpc, new_grpc, new_http] * 4:
                load.create_task(repeat(call))
            for number in range(1, 5):
                await rotate(number)
            await client.invoke("release", token=token)
        assert "key-" not in server.log
        assert server.stop() == 0
    assert held.result() == {"result": "survived"}
    assert len(served_certificates) == 5
    assert len(calls) == 3
    print(dict(calls))


async def test_tool_can_fork_while_tls_connections_arrive(tmp_path, monkeypatch):
    files = certificates(tmp_path)
    (tmp_path / "app.py").write_text(APP)
    flags = ["--tls-cert", files.server_cert, "--tls-key", files.server_key]
    credentials = grpc.ssl_channel_credentials(files.ca.read_bytes())

    async def connect():
        for _ in range(50):
            async with new_channel(server.address, files) as channel:
                await channel.unary_unary(LIST_TOOLS)(b"", timeout=30)

    async def fork():
        async with AsyncClient(server.address, tls=credentials) as client:
            return {(await client.invoke("fork", timeout=30))["result"] for _ in range(30)}

    # Only the server goes without the variable that conftest.py sets.
    with monkeypatch.context() as patch:
        patch.delenv("GRPC_ENABLE_FORK_SUPPORT")
        server = launch(tmp_path / "app.py", *flags, log_file=tmp_path / "log")
    try:
        server.wait_until_serving()
        statuses, *_ = await asyncio.gather(fork(), connect(), connect(), connect())
    finally:
        server.kill()
    assert statuses == {0}


async def test_hangup_never_kills_the_server(tmp_path):
    waiting = 'print("Importing.", flush=True)\nwhile not Path("go").exists(): time.sleep(0.01)'
    (tmp_path / "app.py").write_text(APP + waiting)
    server = launch("app.py", log_file=tmp_path / "log", cwd=tmp_path)

    async def hang_up():
        while server.process.poll() is None:
            server.process.send_signal(signal.SIGHUP)
            await asyncio.sleep(0.005)

    try:
        await printed(server, "Importing.")
        hanging_up = asyncio.create_task(hang_up())
        await asyncio.sleep(0)
        (tmp_path / "go").touch()
        await printed(server, "Serving test")
        server.process.terminate()
        await hanging_up
        assert server.process.returncode == 0, server.log
    finally:
        server.kill()


async def test_hangup_reloads_and_reaches_the_apps_own_handler(tmp_path, keys):
    handler = 'signal.signal(signal.SIGHUP, lambda *_: os.write(2, b"The app heard."))'
    (tmp_path / "app.py").write_text(APP + handler)
    with serving(tmp_path / "app.py", "--api-keys-file", keys) as server:
        server.process.send_signal(signal.SIGHUP)
        await printed(server, "Reloaded the API keys")
        assert "The app heard." in server.log


async def test_hangup_ends_dev_and_its_server(tmp_path):
    (source := tmp_path / "source").mkdir()
    command = [TOOLWIRE, "dev", DEMO, "--port", "0", "--http-port", "0", "--database", ""]
    # Under nohup, the signal would be inherited as ignored.
    before = signal.signal(signal.SIGHUP, signal.SIG_DFL)
    with (tmp_path / "log").open("w") as log:
        dev = ServerProcess(subprocess.Popen(command, cwd=source, stderr=log), tmp_path / "log")
    signal.signal(signal.SIGHUP, before)
    try:
        dev.wait_until_serving()
        dev.process.send_signal(signal.SIGHUP)
        assert dev.process.wait(60) == 0
        assert "Stopping." in dev.log
    finally:
        dev.stop()
