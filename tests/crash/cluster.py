"""The processes of one round: a server on SQLite, or two replicas on PostgreSQL."""

import asyncio
import itertools
from pathlib import Path

from tests.crash.ledger import Ledger
from tests.support import ROOT
from tests.support.processes import launch

APP = Path(__file__).with_name("app.py")
LEASE = 2
# Shorter than the slowest tool, so that SIGTERM lets some calls end and cuts others.
SHUTDOWN_GRACE = 1


class Cluster:
    def __init__(self, folder, postgres=None):
        self.folder = folder
        self.postgres = postgres
        self.sqlite_file = folder / "runs.db"
        self.ledger = Ledger(folder / "ledger.jsonl")
        self.size = 2 if postgres else 1
        self.servers = {}
        # The addresses of the servers that were sent SIGTERM.
        self.told_to_stop = set()
        self._launches = itertools.count(1)
        database = postgres.new_database() if postgres else f"sqlite:///{self.sqlite_file}"
        self._env = {
            "TOOLWIRE_DATABASE": database,
            "TOOLWIRE_REPLICA_LEASE": str(LEASE),
            "TOOLWIRE_SHUTDOWN_GRACE": str(SHUTDOWN_GRACE),
            "CRASH_LEDGER": str(folder / "ledger.jsonl"),
            "PYTHONPATH": str(ROOT),
        }

    async def start(self, slot):
        """Starts a new process in this slot, on a new port."""
        log_file = self.folder / f"server-{next(self._launches):03}-slot-{slot}.log"
        server = self.servers[slot] = launch(APP, log_file=log_file, env=self._env)
        await asyncio.to_thread(server.wait_until_serving)

    def addresses(self):
        """Where callers may go. A frozen or stopping server is listed, and a dead one is not."""
        return [s.address for s in self.servers.values() if s.address and s.process.poll() is None]

    def require_all_alive(self):
        for server in self.servers.values():
            code = server.process.poll()
            assert code is None, f"A server exited by itself with {code}: {server.log_file}"

    def close(self):
        for server in self.servers.values():
            server.kill()
