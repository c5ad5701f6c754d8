"""Follows docs/tutorial.md in an empty folder, with only a built wheel.

A block's `title` names the file to save it as, or the terminal to type it in. The commands are
typed as they stand, apart from the ports. In the output that the page shows, `...` stands for any
text within a line.
"""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.live.backends import free_addresses
from tests.support import ROOT

BLOCK = re.compile(r'^```(\w+) title="(.+?)"\n(.*?)^```', re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ (.*)\n((?:[^$].*\n)*)", re.MULTILINE)
UV = Path(sys.executable).with_name("uv")


def matches(shown, printed):
    return re.fullmatch(re.escape(shown).replace(r"\.\.\.", ".*"), printed)


class Terminal:
    """Each command has a shell of its own, which first repeats those that set the shell up."""

    def __init__(self, folder, env):
        self.folder, self.env = folder, env
        self.setup = []
        self.process = None

    def start(self, command, output):
        self.process = subprocess.Popen(
            ["bash", "-ec", "\n".join([*self.setup, f"exec {command}"])],
            cwd=self.folder,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )

    def run(self, command, shown):
        """Runs a command to its end. If the page shows any output, that must be all of it."""
        deadline = time.monotonic() + 60
        while True:
            self.start(command, subprocess.PIPE)
            printed = self.process.communicate()[0]
            assert (self.process.returncode != 0) == shown.startswith("error:"), printed
            # Go names the modules that it has yet to fetch, which depends on its cache.
            printed = re.sub(r"(?m)^go: downloading .*\n", "", printed)
            if not shown or matches(shown, printed):
                return
            # Only the trace may be late, since spans leave in batches.
            assert command.startswith("curl"), f"{command}\n{printed}"
            assert time.monotonic() < deadline, printed
            time.sleep(0.2)

    def leave_running(self, command, shown, log):
        self.interrupt()
        with log.open("w") as output:
            self.start(command, output)
        while not matches(shown, log.read_text()):
            assert self.process.poll() is None, log.read_text()
            assert log.read_text().count("\n") <= shown.count("\n"), log.read_text()
            time.sleep(0.05)

    def interrupt(self):
        if self.process and self.process.poll() is None:
            self.process.send_signal(signal.SIGINT)
            self.process.wait(60)

    def close(self):
        if self.process:
            self.process.kill()
            self.process.wait()


def install_dependencies(command, folder):
    """Leaves a `pip install` only the wheel itself, since uv is far quicker at the rest."""
    requirement = command.removeprefix("pip install ")
    script = f"""
        '{UV}' pip install --python .venv --constraint '{ROOT}/constraints.txt' {requirement}
        '{UV}' pip uninstall --python .venv --quiet toolwire
    """
    subprocess.run(["bash", "-ec", script], cwd=folder, check=True)


@pytest.mark.toolchain
@pytest.mark.timeout(900)
def test_tutorial_leads_from_a_wheel_to_a_trace(tmp_path):
    folder = tmp_path / "shop"
    subprocess.run([UV, "build", "-q", "--wheel", "--out-dir", folder, ROOT], check=True)
    server, collector = free_addresses(2)
    page = (ROOT / "docs/tutorial.md").read_text().replace("127.0.0.1:50051", server)
    page = page.replace("4318", collector.rpartition(":")[2])
    env = os.environ | {
        "PATH": os.pathsep.join([str(Path(sys.base_prefix, "bin")), os.environ["PATH"]]),
        "PIP_CONSTRAINT": str(ROOT / "constraints.txt"),
        "OTEL_BSP_SCHEDULE_DELAY": "50",
        # As for a reader, or each command would compile every library again.
        "PYTHONDONTWRITEBYTECODE": "",
        "PIP_COMPILE": "false",
        "TOOLWIRE_PORT": server.rpartition(":")[2],
        "TOOLWIRE_SERVER": server,
    }
    terminals = {f"terminal {number}": Terminal(folder, env) for number in (1, 2, 3)}

    with ExitStack() as stack:
        for terminal in terminals.values():
            stack.callback(terminal.close)
        for language, title, text in BLOCK.findall(page):
            if language != "console":
                (folder / title).write_text(text)
                continue
            terminal = terminals[title]
            for command, shown in COMMAND.findall(text):
                if command.startswith("pip install "):
                    install_dependencies(command, folder)
                if command.startswith(("cd ", "export ", "source ")):
                    terminal.setup.append(command)
                elif title == "terminal 1":
                    terminal.run(command, shown)
                else:
                    terminal.leave_running(command, shown, tmp_path / f"{title}.log")

    assert "\n      wait refund\n" in shown, "The last command that ran did not show the trace."
