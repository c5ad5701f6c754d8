"""A short round of `make crash`: each kind of fault at least twice, on each database."""

import subprocess
import sys

import pytest

from tests.support import ROOT


@pytest.mark.toolchain
@pytest.mark.timeout(1000)  # The loop's own limit comes first, and says more.
def test_short_round_of_faults_is_clean():
    command = [sys.executable, "-m", "tests.crash", "--seed", "1", "--faults", "36"]
    with subprocess.Popen(command, cwd=ROOT) as loop:
        try:
            assert loop.wait() == 0, "The loop's report is in the captured output."
        finally:
            # After SIGTERM, unlike SIGKILL, the loop ends its servers.
            loop.terminate()
