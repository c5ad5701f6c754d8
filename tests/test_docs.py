"""Runs the examples in the README and the docs, and follows their links.

A page's `python` blocks are one file, which plain pytest imports and tests. Each `$ toolwire` line
of a `console` block runs too, with the first of those blocks as app.py, and must print the lines
below it; a line that holds `...` is not compared. 127.0.0.1:50051 stands for a running demo app.

A block with a `title` is a file or a terminal of its own, and is run by a test for that page.
"""

import asyncio
import os
import re
import runpy
import subprocess
import sys

import pytest

from tests.support import ROOT
from tests.support.manual import blocks, run_toolwire
from tests.support.processes import serving

PLACES = ["*.md", "[a-z]*/README.md", "docs/*.md", "clients/*/README.md"]
PAGES = [page for place in PLACES for page in sorted(ROOT.glob(place))]
COMMAND = re.compile(r"^\$ (toolwire .*)\n((?:[^$].*\n)*)", re.MULTILINE)


def name_of(page):
    return str(page.relative_to(ROOT))


@pytest.fixture(scope="module")
def demo():
    with serving() as server:
        yield server.address


def test_python_examples_pass_under_plain_pytest(demo, tmp_path):
    tests = 0
    for page in PAGES:
        if source := "\n".join(blocks(page, "python")):
            file = tmp_path / f"test_{re.sub('[/.-]', '_', name_of(page))}.py"
            file.write_text(source.replace("127.0.0.1:50051", demo))
            tests += source.count("def test_")
    # A reader has none of our options, and only the plugin that Toolwire's dependencies bring.
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    command = [sys.executable, "-m", "pytest", "--disable-plugin-autoload", "-p", "anyio"]

    result = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, env=env)

    assert result.returncode == 0, result.stdout + result.stderr
    assert f" {tests} passed" in result.stdout
    assert "configfile" not in result.stdout


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "console")], ids=name_of)
def test_commands_print_what_the_page_shows(page, demo, tmp_path, monkeypatch):
    monkeypatch.setenv("TOOLWIRE_SERVER", demo)
    (tmp_path / "app.py").write_text(next(iter(blocks(page, "python")), ""))
    commands = COMMAND.findall("".join(blocks(page, "console")))
    assert commands, "Use an sh block for commands that are not run."
    for command, shown in commands:
        has_passed, printed = run_toolwire(command, tmp_path)
        assert has_passed != shown.startswith("error:"), printed
        for line in shown.splitlines():
            assert "..." in line or line.strip() in printed


async def test_calling_page_calls_its_tool_through_the_sdk(serve, tmp_path):
    page = ROOT / "docs/calling.md"
    (tmp_path / "app.py").write_text(blocks(page, "python")[0])
    for command, _ in COMMAND.findall(blocks(page, "console")[0]):
        has_passed, printed = await asyncio.to_thread(run_toolwire, command, tmp_path)
        assert has_passed, printed
    server = (await serve(runpy.run_path(str(tmp_path / "app.py"))["app"])).server
    [caller] = blocks(page, 'python title="caller.py"')
    command = [sys.executable, "-c", caller.replace("127.0.0.1:50051", server.address)]

    printed = await asyncio.to_thread(subprocess.check_output, command, cwd=tmp_path / "sdk")

    assert printed.split() == [b"3"]


def links(page):
    """Each as a path and an anchor, which may be empty."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text())
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


def anchors(page):
    """As GitHub makes them from the headings."""
    prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    broken = [
        f"{path}#{anchor}"
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert broken == []


def test_readme_lists_every_page():
    listed = {path for path, _ in links(ROOT / "README.md")}
    assert set(ROOT.glob("docs/*.md")) - listed == set()
