"""The parts of the clients that are kept in step with the server by hand, and the generator."""

import shutil
import subprocess
import sys

import pytest

import toolwire_client
from tests.support import ROOT
from toolwire.errors import Code


@pytest.mark.parametrize("source", ["clients/go/errors.go", "clients/typescript/src/errors.ts"])
def test_client_names_every_error_code(source):
    text = (ROOT / source).read_text()
    assert [code.value for code in Code if f'"{code.value}"' not in text] == []


def test_python_exports_an_exception_for_every_error_code():
    assert [code.value for code in Code if code.value not in toolwire_client.__all__] == []


def test_typescript_exports_every_proto_file():
    text = (ROOT / "clients/typescript/src/v1.ts").read_text()
    stems = [path.stem for path in (ROOT / "protos/toolwire/v1").glob("*.proto")]
    assert stems
    assert [stem for stem in stems if f"/{stem}_pb.js" not in text] == []


def test_generator_without_go_does_python_and_says_what_it_left(tmp_path):
    for part in ("protos", "scripts"):
        shutil.copytree(ROOT / part, tmp_path / part)
    package = tmp_path / "clients/python/toolwire_client"
    package.mkdir(parents=True)
    (tmp_path / "service/toolwire/contract/proto").mkdir(parents=True)
    command = [sys.executable, tmp_path / "scripts/generate.py"]
    result = subprocess.run(command, env={"PATH": ""}, capture_output=True, text=True, check=True)
    assert "Go is not on PATH" in result.stderr
    assert "InvokeToolRequest" in (package / "v1/__init__.py").read_text()
