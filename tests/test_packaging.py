import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import toolwire
from tests.support import ROOT
from tests.support.processes import DEMO
from toolwire.version import __version__

UV = str(Path(sys.executable).with_name("uv"))


def test_public_names_are_these_and_all_load():
    assert " ".join(toolwire.__all__) == (
        "Agent App CallNext EmptyToolInput File Inject Invocation McpTools Peer Principal "
        "Server StartupError Tool ToolContext ToolError tool"
    )
    assert all(getattr(toolwire, name) for name in toolwire.__all__)


@pytest.mark.parametrize(
    ("file", "words"),
    [
        ("java/pom.xml", "<version>{}</version>"),
        ("java/example/pom.xml", "<version>{}</version>"),
        ("java/README.md", "toolwire-client:{}`"),
        ("typescript/package.json", '"version": "{}"'),
        ("typescript/package-lock.json", '"toolwire-client",\n  "version": "{}"'),
        ("typescript/example/package.json", "toolwire-client-{}.tgz"),
        ("typescript/README.md", "toolwire-client-{}.tgz"),
    ],
)
def test_clients_have_the_packages_version(file, words):
    assert words.format(__version__) in (ROOT / "clients" / file).read_text()


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("toolwire.runtime", {"grpc", "starlette", "toolwire_client"}),
        ("toolwire_client", {"toolwire"}),
        ("toolwire.cli", {"grpc", "pydantic", "httpx"}),
    ],
)
def test_imports_point_one_way(module, unwanted):
    script = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert unwanted.isdisjoint(loaded)


def demo_from(folder, *requirement):
    subprocess.run([UV, "venv", "-q", "--python", sys.executable, folder / "env"], check=True)
    subprocess.run(
        [UV, "pip", "install", "-q", "--python", folder / "env", *requirement], check=True
    )
    return subprocess.check_output([folder / "env/bin/toolwire", "demo"], cwd=folder, text=True)


@pytest.mark.toolchain
@pytest.mark.timeout(600)
def test_wheel_works_outside_the_checkout(tmp_path):
    subprocess.run([UV, "build", "-q", "--wheel", "--out-dir", tmp_path, ROOT], check=True)
    [wheel] = tmp_path.glob(f"toolwire-{__version__}-*.whl")
    tops = {name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist() if "-info" not in name}
    assert tops == {"toolwire", "toolwire_client", "toolwire_tools"}
    assert "toolwire/studio/index.html" in zipfile.ZipFile(wheel).namelist()
    bundled = [name for name in zipfile.ZipFile(wheel).namelist() if "/sdk/bundled/" in name]
    assert "toolwire/sdk/bundled/clients/go/go.mod" in bundled
    assert not [name for name in bundled if re.search("/(example|node_modules|target|gen)/", name)]
    assert "execute_tool weather" in demo_from(tmp_path, wheel)
    command = [tmp_path / "env/bin/toolwire", "sdk", DEMO, "--language", "python", "--out", "sdk"]
    refusal = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr
    assert refusal.startswith("error: Writing an SDK needs the sdk extra.")


@pytest.mark.toolchain
@pytest.mark.timeout(600)
def test_oldest_allowed_versions_work(tmp_path):
    oldest = ("--resolution", "lowest-direct", f"{ROOT}[durable,mcp,web]")
    assert "execute_tool weather" in demo_from(tmp_path, *oldest)
    script = """
import asyncio
from toolwire import Server
from toolwire_client import AsyncClient
from toolwire_tools.demo import app

async def main():
    async with Server(app, port=0, http_port=0, database="sqlite:///runs.db") as server:
        async with AsyncClient(server.address, timeout=60) as client:
            run = await client.start_run("assistant", "What is 2^10 + 1?")
            async with client.watch_run(run.run_id) as events:
                print((await events.result()).text)

asyncio.run(main())
"""
    command = [tmp_path / "env/bin/python", "-c", script]
    assert "1025" in subprocess.check_output(command, cwd=tmp_path, text=True)
