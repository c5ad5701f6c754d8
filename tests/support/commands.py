"""Runs the command line in this process, for tests whose subject is not the process."""

import io
import os
import sys
from contextlib import redirect_stderr, redirect_stdout
from subprocess import CompletedProcess
from unittest.mock import patch

from toolwire.cli import main


def run_command(*arguments, env=None):
    """Returns what `processes.toolwire` would. It takes the standard streams, so run one at a time.

    An app that the command loads stays imported.
    """
    argv = ["toolwire", *map(str, arguments)]
    with (
        patch.multiple(sys, argv=argv, path=sys.path.copy()),
        patch.dict(os.environ, env or {}),
        redirect_stdout(io.StringIO()) as stdout,
        redirect_stderr(io.StringIO()) as stderr,
    ):
        try:
            code = main()
        except SystemExit as exit:
            code = exit.code
    if isinstance(code, str):
        print(code, file=stderr)
        code = 1
    return CompletedProcess(argv, code or 0, stdout.getvalue(), stderr.getvalue())
