"""A PostgreSQL server of the test's own, on loopback."""

import base64
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psycopg

from tests.support.conda import conda_program

PASSWORD = "correct-horse"
SECRET_KEY = base64.b64encode(b"a key for tests, and for no more").decode()


def _programs():
    """Debian keeps the server off PATH."""
    if debian := sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")):
        return debian[-1].parent
    # Under root the server runs as nobody, who may not be able to read the checkout.
    place = {"folder": Path("/var/cache/toolwire-tests")} if os.getuid() == 0 else {}
    return Path(conda_program("initdb", "postgresql", **place)).resolve().parent


class Postgres:
    def __init__(self, folder, port):
        self._bin = _programs()
        self._folder = folder
        self.port = port
        self.log_file = folder / "log"
        self._databases = 0
        self._process = None
        # PostgreSQL refuses to run as root.
        self._user = {"user": "nobody", "extra_groups": []} if os.getuid() == 0 else {}
        (folder / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(folder, "nobody")
            shutil.chown(folder / "password", "nobody")
        options = ["-U", "toolwire", "-A", "scram-sha-256", "--pwfile", "password", "-E", "UTF8"]
        command = [self._bin / "initdb", "-D", "data", "--no-sync", "--no-locale", *options]
        made = subprocess.run(command, cwd=folder, capture_output=True, text=True, **self._user)
        assert made.returncode == 0, made.stderr

    def url(self, name="postgres"):
        return f"postgresql://toolwire:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def new_database(self):
        self._databases += 1
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE test_{self._databases}")
        return self.url(f"test_{self._databases}")

    def start(self):
        command = [self._bin / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(self.port)]
        with self.log_file.open("a") as output:
            self._process = subprocess.Popen(
                [*command, "-k", ""], cwd=self._folder, stdout=output, stderr=output, **self._user
            )
        deadline = time.monotonic() + 60
        while True:
            try:
                return psycopg.connect(self.url(), connect_timeout=5).close()
            except psycopg.OperationalError:
                assert self._process.poll() is None, self.log_file.read_text()
                assert time.monotonic() < deadline, self.log_file.read_text()
                time.sleep(0.05)

    def stop(self):
        """A fast shutdown: it ends every connection, and writes a checkpoint."""
        self._process.send_signal(signal.SIGINT)
        self._process.wait(60)

    def crash(self):
        """Stops with no checkpoint and no goodbye, so that the next start has to recover."""
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait(30)


@contextmanager
def _reserved_port():
    """A port that no other test is given, even while the server is starting or down.

    Linux lets a server listen on a port that is bound but not listened on, if both allow reuse.
    """
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        port = holder.getsockname()[1]
        if sys.platform != "linux":
            holder.close()
        yield port


@contextmanager
def running_postgres():
    """While it runs, every Toolwire server has the `secret_key` that PostgreSQL needs."""
    os.environ["TOOLWIRE_SECRET_KEY"] = SECRET_KEY
    with tempfile.TemporaryDirectory() as folder, _reserved_port() as port:
        server = Postgres(Path(folder), port)
        try:
            server.start()
            yield server
        finally:
            os.environ.pop("TOOLWIRE_SECRET_KEY", None)
            server.crash()
