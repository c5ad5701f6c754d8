"""Reads examples out of the manual, and runs its commands."""

import os
import re
import shlex
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from io import StringIO
from unittest.mock import patch

from toolwire.cli import main


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def run_toolwire(command, folder):
    """Runs a `toolwire` command line in this process. Returns whether it passed, and its output."""
    printed = StringIO()
    with (
        chdir(folder),
        patch.object(sys, "argv", shlex.split(command)),
        patch.object(sys, "path", [*sys.path]),
        patch.dict(os.environ),
        redirect_stdout(printed),
        redirect_stderr(printed),
    ):
        try:
            main()
        except SystemExit as exit:
            if isinstance(exit.code, str):
                print(exit.code)
            return not exit.code, printed.getvalue()
        finally:
            sys.modules.pop("app", None)  # Every page has an app.py of its own.
