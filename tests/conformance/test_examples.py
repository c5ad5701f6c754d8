"""The clients build by themselves, with no SDK, and their examples make calls."""

import pytest

from tests.conformance.projects import DOCS, commands
from tests.support.processes import DEMO, serving

pytestmark = pytest.mark.timeout(600)

PRINTED = """\
Typed: partly cloudy
Error: ToolExecutionFailed
By name: snow showers
The agent calls weather
[Scripted offline model] Tokyo is at 19.5 \
"""
OTHERS = [pytest.param(name, marks=pytest.mark.toolchain) for name in ("go", "typescript", "java")]


@pytest.fixture(scope="module")
def demo():
    with serving() as server:
        yield server.address


@pytest.mark.parametrize("language", ["python", *OTHERS])
def test_example_runs_as_its_readme_says(language, workspace, demo):
    workspace.build(language)
    printed = workspace.follow(language, "Run the example", workspace.folder, TOOLWIRE_SERVER=demo)
    assert PRINTED in printed
    assert "Typed run: snow showers\n" in printed


def test_python_stubs_are_generated_as_the_docs_say(workspace, tmp_path):
    workspace.shell(f"toolwire proto {DEMO} --out proto\n{commands(DOCS, 'Python')}", tmp_path)
    workspace.shell("python -c 'from demo.v1.tools_pb2_grpc import ToolServiceStub'", tmp_path)


@pytest.mark.toolchain
def test_typescript_client_and_stubs_are_added_as_the_docs_say(workspace, tmp_path):
    workspace.build("typescript")
    (tmp_path / "package.json").write_text('{"type": "module"}')
    workspace.follow("typescript", "Add it to a project", tmp_path)
    workspace.shell(f"toolwire proto {DEMO} --out proto\n{commands(DOCS, 'TypeScript')}", tmp_path)
    assert "export const ToolService" in (tmp_path / "gen/demo/v1/tools_pb.ts").read_text()


@pytest.mark.toolchain
def test_go_source_is_formatted(workspace):
    assert workspace.shell("gofmt -l clients/go", workspace.clone) == ""
