"""`toolwire sdk`, as far as Python alone can take it."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

import pytest
from markdown_it import MarkdownIt

from tests.support import ROOT
from tests.support.commands import run_command
from tests.support.processes import serving, toolwire


def contents(folder):
    return {p.relative_to(folder): p.is_file() and p.read_bytes() for p in folder.rglob("*")}


def in_process(*arguments, cwd, env=None):
    with chdir(cwd), patch.object(sys, "dont_write_bytecode", True):
        try:
            return run_command(*arguments, env=env)
        finally:
            for name in ("app", "apps"):  # Each folder has its own.
                sys.modules.pop(name, None)


def sdk(folder, *options, app="apps.py:first", language="python", run=in_process, **env):
    env |= {"PYTHONDONTWRITEBYTECODE": "1"}
    return run("sdk", app, "--language", language, "--out", "sdk", *options, cwd=folder, env=env)


def refusal(folder, *options, **keywords):
    """The error of a command that must fail and change nothing."""
    before = contents(folder)
    result = sdk(folder, *options, **keywords)
    assert (result.returncode, result.stderr[:7]) == (1, "error: "), result.stderr
    assert contents(folder) == before
    return result.stderr


def run_example(folder, address, more=""):
    [example] = re.findall(
        r"^```python\n(.*?)^```", (folder / "README.md").read_text(), re.M | re.S
    )
    script = (example + more).replace("127.0.0.1:50051", address)
    return subprocess.check_output([sys.executable, "-B", "-c", script], cwd=folder, text=True)


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("written")
    shutil.copy(Path(__file__).with_name("apps.py"), folder)
    assert in_process("proto", "apps.py:first", "--out", "proto", cwd=folder).returncode == 0
    assert sdk(folder, run=toolwire, PYTHONHASHSEED="1").stdout == "Wrote sdk\n"
    return folder


@pytest.fixture
def folder(written, tmp_path):
    """The apps, the first one's lock, and its SDK in sdk/."""
    return shutil.copytree(written, tmp_path / "copy")


def test_example_runs_and_the_sdk_works_beside_toolwires_own_client(written):
    more = """
import pickle, toolwire_client
from google.protobuf.timestamp_pb2 import Timestamp
assert type(request)(at=Timestamp(seconds=5)).at == Timestamp(seconds=5)
assert pickle.loads(pickle.dumps(request)) == request
for client in (Client("127.0.0.1:50051"), toolwire_client.Client("127.0.0.1:50051")):
    with client.run("support", "Hello") as run:
        print(run.result().text.upper())
"""
    with serving(f"{written}/apps.py:first") as server:
        printed = run_example(written / "sdk", server.address, more)
    assert "Quoted 12 at 0.5" in printed
    assert "run_completed" in printed
    assert printed.count("ASK FOR A QUOTE") == 2


def test_output_is_the_same_elsewhere(written, folder):
    shutil.rmtree(folder / "sdk")
    sdk(folder, run=toolwire, PYTHONHASHSEED="2", LC_ALL="C", TZ="Asia/Tokyo")
    assert contents(folder) == contents(written)


def test_description_stays_text_in_the_readme(written):
    html = MarkdownIt().enable("table").render((written / "sdk/README.md").read_text())
    cells = re.findall("<td>(Ends a comment.*)</td>", html)
    assert len(cells) == 2
    assert "&lt;script&gt;alert(1)&lt;/script&gt; | [link](https://example.com) {{ sdk" in cells[0]
    assert "<" not in "".join(cells)


def test_checkout_with_other_line_ends_is_up_to_date(folder):
    for path in (folder / "sdk/README.md", folder / "sdk/.toolwire-sdk.json"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert sdk(folder).stdout == "sdk is up to date\n"


def test_next_run_removes_its_own_files_and_keeps_the_users(folder):
    for name in ("LICENSE", "shop_sdk/v1/mine.py"):
        (folder / "sdk" / name).write_text("Mine.")
    assert sdk(folder, "--name", "acme", "--version", "2.0rc1").returncode == 0
    assert set(map(str, contents(folder / "sdk/shop_sdk"))) == {"v1", "v1/mine.py"}
    assert (folder / "sdk/LICENSE").read_text() == "Mine."
    assert 'name = "acme"\nversion = "2.0rc1"' in (folder / "sdk/pyproject.toml").read_text()


@pytest.mark.parametrize("name", ["README.md", "acme/__init__.py", "shop_sdk/__init__.py"])
def test_users_file_or_edit_is_neither_overwritten_nor_removed(folder, name):
    (folder / "sdk" / name).parent.mkdir(exist_ok=True)
    (folder / "sdk" / name).write_text("Mine.")
    assert f"edited: {name}." in refusal(folder, "--name", "acme")


def test_nothing_is_written_through_a_link(folder):
    (folder / "elsewhere").mkdir()
    (folder / "sdk/acme").symlink_to(folder / "elsewhere")
    assert "acme/__init__.py" in refusal(folder, "--name", "acme")


@pytest.mark.parametrize("name", ["../outside", "{}/outside"])
def test_manifest_cannot_claim_a_file_outside_the_folder(folder, name):
    manifest = folder / "sdk/.toolwire-sdk.json"
    digest = json.loads(manifest.read_text())["README.md"]
    shutil.copy(folder / "sdk/README.md", folder / "outside")
    name = name.format(folder)
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {name: digest}))
    assert re.search("is damaged|did not write", refusal(folder))


def test_failure_half_way_leaves_the_old_sdk_whole(folder):
    # Files go in name order, so the old ones are gone by the time that this is in the way.
    (folder / "sdk/zebra").write_text("Mine.")
    assert "Cannot write" in refusal(folder, "--name", "zebra")


def test_missing_or_stale_lock_is_refused_as_check_does(folder):
    def checked(app):
        return in_process("check", app, cwd=folder).stderr

    assert "is missing" in (error := refusal(folder, app="apps.py:second"))
    assert error == checked("apps.py:second")
    source = folder / "apps.py"
    source.write_text(source.read_text().replace("gift: bool", "gift: str"))
    assert "is stale" in (error := refusal(folder))
    assert error == checked("apps.py:first")
    source.write_text(source.read_text().replace('contract="first.lock.json", ', ""))
    assert "shop has no lock" in refusal(folder)


def test_version_1_lock_gives_an_sdk_once_it_has_the_apps_agents_and_guards(tmp_path):
    shutil.copytree(ROOT / "tests/released/v0_1", tmp_path, dirs_exist_ok=True)
    assert "is stale" in refusal(tmp_path, app="app.py")
    toolwire("proto", "app.py", "--out", "protos", "--allow-breaking", cwd=tmp_path)
    assert sdk(tmp_path, app="app.py").returncode == 0
    stubs = sorted(path.name for path in tmp_path.glob("sdk/*/v1/*_grpc.py"))
    assert stubs == ["agents_pb2_grpc.py", "tools_pb2_grpc.py"]
    with serving(f"{tmp_path}/app.py") as server:
        assert run_example(tmp_path / "sdk", server.address).strip()


@pytest.mark.parametrize(
    ("language", "option", "value"),
    [
        ("python", "--name", "shop-sdk"),
        ("python", "--name", "json"),
        ("python", "--name", "toolwire_client"),
        ("python", "--version", '1"'),
        ("go", "--name", "../shop"),
        ("go", "--version", "1.0.0"),
        ("typescript", "--name", "Shop"),
        ("typescript", "--version", "1.0"),
        ("java", "--name", "com.acme.new"),
        ("java", "--version", "1</version>"),
    ],
)
def test_bad_name_or_version_is_refused(written, language, option, value):
    assert f"{option} cannot be {value!r}" in refusal(written, option, value, language=language)


@pytest.mark.parametrize(
    ("language", "tool"), [("go", "go"), ("typescript", "npm"), ("java", "mvn")]
)
def test_missing_toolchain_is_named(written, language, tool):
    assert f"`{tool}` is not on PATH" in refusal(written, language=language, PATH="")


def test_failed_tool_is_quoted(folder):
    (folder / "go").write_text("#!/bin/sh\necho No network. >&2; exit 1")
    (folder / "go").chmod(0o755)
    error = refusal(folder, language="go", PATH=f"{folder}{os.pathsep}{os.environ['PATH']}")
    assert re.search(r"`go run \S+/protoc-gen-go@v[\d.]+` failed:\nNo network\.", error)
