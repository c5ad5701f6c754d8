"""Reads examples out of the manual, and runs its commands."""

import re
import shlex
import sys
from contextlib import chdir

from tests.support.commands import run_command


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def run_toolwire(line, folder):
    """Runs a page's `toolwire` line in this process. Returns whether it passed, and its output."""
    program, *arguments = shlex.split(line)
    assert program == "toolwire"
    with chdir(folder):
        result = run_command(*arguments)
    sys.modules.pop("app", None)  # Every page has an app.py of its own.
    return result.returncode == 0, result.stdout + result.stderr
