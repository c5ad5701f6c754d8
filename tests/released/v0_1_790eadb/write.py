"""Wrote the databases, locks and .proto files in this folder, with the code of commit 790eadb.

Never edit the folder, or run this again: it stands for what a user of that commit has stored.
From the root of a checkout of that commit, with this folder in it:

    python -m tests.released.v0_1_790eadb.write
"""

import asyncio
import multiprocessing
import re
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing, suppress
from pathlib import Path

from tests.released.v0_1_790eadb.shop import BOUNCED, PAYMENT, RUNS, Desk, shop
from tests.support.postgres import running_postgres
from tests.support.processes import toolwire
from toolwire import Server
from toolwire.settings import Settings
from toolwire_client import AsyncClient, ToolExecutionFailed

FOLDER = Path(__file__).parent
CENTURY = 100 * 365 * 24 * 3600
TRACE = {"traceparent": "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"}
# The events that each run has by the time that the server is killed.
LEFT_AT = {
    "approval": {"tool_call_waiting": 1},
    "half-way": {"tool_call_progress": 3, "tool_call_completed": 1},
    "files": {"run_completed": 1},
    "secret": {"tool_call_waiting": 1},
    "retried": {"run_completed": 1},
}
# What store.py has, and what it had when its locks were first written.
EARLIER = {
    "    id: UUID\n    status: Status\n": "    status: Status\n    coupon: str\n    id: UUID\n",
    '    OPEN = "open"\n': '    LOST = "lost"\n    OPEN = "open"\n',
    "    customer: str\n    region: str\n": "    region: str\n    customer: str\n",
}


def serve(database, pipe):
    # The setting stops at a year, and the stored waits must not expire under the tests.
    Settings.model_fields["wait_timeout"].metadata.clear()
    Settings.model_rebuild(force=True)

    async def main():
        settings = {"database": database, "wait_timeout": CENTURY, "replica_lease": 0.5}
        async with Server(shop(Desk(hangs=True)), port=0, **settings) as server:
            pipe.send(server.address)
            await asyncio.Event().wait()

    asyncio.run(main())


async def ask(address):
    async with AsyncClient(address, metadata=TRACE, timeout=60) as client:
        await client.invoke(**PAYMENT)
        with suppress(ToolExecutionFailed):
            await client.invoke(**BOUNCED)
        for name, request in RUNS.items():
            run = await client.start_run(**request)
            seen = []
            async with client.watch_run(run.run_id) as events:
                while any(seen.count(kind) < count for kind, count in LEFT_AT[name].items()):
                    seen.append((await anext(events)).WhichOneof("event"))


def fill_and_kill(database):
    spawn = multiprocessing.get_context("spawn")
    ours, theirs = spawn.Pipe()
    server = spawn.Process(target=serve, args=[database, theirs])
    server.start()
    theirs.close()
    try:
        asyncio.run(ask(ours.recv()))
    finally:
        server.kill()
        server.join()


def write_sqlite(scratch):
    fill_and_kill(f"sqlite:///{scratch}/runs.db")
    with closing(sqlite3.connect(scratch / "runs.db")) as database:
        (FOLDER / "sqlite.sql").write_text("\n".join(database.iterdump()) + "\n")


def write_postgresql():
    with running_postgres() as postgres:
        fill_and_kill(url := postgres.new_database())
        command = ["pg_dump", "--inserts", "--no-owner", "--no-privileges", url]
        dump = subprocess.check_output(command, text=True)
    # Without its comments and psql's own commands, any driver can load it.
    (FOLDER / "postgresql.sql").write_text(re.sub(r"(?m)^(--.*|\\.*|)\n", "", dump))


def write_locks(scratch):
    earlier = source = (FOLDER / "store.py").read_text()
    for now, then in EARLIER.items():
        assert now in source
        earlier = earlier.replace(now, then)
    for layout in ("nested", "shared"):
        for text in (earlier, source):
            (scratch / "store.py").write_text(text)
            arguments = f"store.py:{layout}", "--out", "protos", "--allow-breaking"
            toolwire("proto", *arguments, cwd=scratch, check=True)
        shutil.copy(scratch / f"{layout}.lock.json", FOLDER)
    shutil.copytree(scratch / "protos", FOLDER / "protos", dirs_exist_ok=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write_sqlite(Path(folder))
        write_postgresql()
        write_locks(Path(folder))
