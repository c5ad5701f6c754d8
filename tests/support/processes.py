"""Runs the real command line."""

import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

TOOLWIRE = str(Path(sys.executable).with_name("toolwire"))
DEMO = "toolwire_tools.demo:app"


def toolwire(*arguments, env=None, **options):
    """Runs one command to its end."""
    return subprocess.run(
        [TOOLWIRE, *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        timeout=100,
        env=os.environ | (env or {}),
        **options,
    )


@dataclass
class ServerProcess:
    process: subprocess.Popen
    log_file: Path
    address: str = ""

    @property
    def log(self):
        return self.log_file.read_text()

    def stop(self):
        """Sends SIGTERM and returns the exit code."""
        self.process.terminate()
        return self.process.wait(60)


@contextmanager
def serving(app=DEMO, *arguments, env=None, cwd=None):
    """`toolwire serve` on a free loopback port."""
    with tempfile.NamedTemporaryFile() as log:
        process = subprocess.Popen(
            [TOOLWIRE, "serve", str(app), "--port", "0", *map(str, arguments)],
            stdout=log,
            stderr=log,
            env=os.environ | (env or {}),
            cwd=cwd,
        )
        server = ServerProcess(process, Path(log.name))
        try:
            deadline = time.monotonic() + 90
            while not (match := re.search(r"Serving \S+ on ([\w.:\[\]]+)", server.log)):
                assert process.poll() is None, server.log
                assert time.monotonic() < deadline, server.log
                time.sleep(0.02)
            server.address = match[1]
            yield server
        finally:
            process.kill()
            process.wait()
