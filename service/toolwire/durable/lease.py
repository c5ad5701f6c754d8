"""Shows that this replica lives, and takes over from those that do not."""

import sys
import time
from contextlib import ExitStack

import sqlalchemy as sa

from toolwire.durable.database import Database
from toolwire.durable.signals import signal
from toolwire.durable.tables import replicas
from toolwire.durable.workflows import Workflows
from toolwire.errors import Failure
from toolwire.telemetry.logs import logger


class Lease:
    """Each replica raises a counter. One whose counter stands still for its lease is gone.

    No clocks are compared, and time in which this replica could not look does not count.
    """

    def __init__(self, database: Database, app: str, replica_id: str, seconds: float) -> None:
        self._database = database
        self._app = app
        self._id = replica_id
        self._seconds = seconds
        self.interval = seconds / 5
        self._is_me = replicas.c.replica_id == replica_id
        # For each other replica: its last beat, and when that was first seen.
        self._seen: dict[str, tuple[int, float]] = {}
        self._looked = 0.0
        self._files = ExitStack()

    async def acquire(self) -> None:
        if self._database.is_sqlite:
            await self._void_leases_if_alone()
        await self.renew()

    async def renew(self) -> None:
        def beat(connection: sa.Connection) -> None:
            update = replicas.update().where(self._is_me).values(beat=replicas.c.beat + 1)
            # A replica that was frozen finds its row gone, and joins again.
            if not connection.execute(update).rowcount:
                row = {"replica_id": self._id, "app": self._app, "lease": self._seconds}
                connection.execute(replicas.insert().values(**row, beat=time.time_ns()))

        await self._database.write(beat, urgent=True)

    async def release(self) -> None:
        def void(connection: sa.Connection) -> None:
            connection.execute(replicas.update().where(self._is_me).values(lease=0))
            signal(connection, "replicas")

        with self._files:
            try:
                await self._database.write(void)
            except Failure:
                logger.warning("This replica's runs are taken over when its lease ends.")

    async def take_over(self, workflows: Workflows) -> None:
        query = sa.select(replicas).where(replicas.c.app == self._app, ~self._is_me)
        others = await self._database.read(lambda connection: connection.execute(query).all())
        now = time.monotonic()
        seen = self._seen if now - self._looked < 3 * self.interval else {}
        self._seen, self._looked = {}, now
        for other in others:
            beat, since = seen.get(other.replica_id, (None, now))
            since = since if beat == other.beat else now
            self._seen[other.replica_id] = other.beat, since
            if now - since >= other.lease:
                if count := await workflows.recover(other.replica_id):
                    logger.info("Taking over %d runs from %s.", count, other.replica_id)
                await self._database.execute(
                    replicas.delete().filter_by(replica_id=other.replica_id, beat=other.beat)
                )

    async def _void_leases_if_alone(self) -> None:
        """All who use a SQLite file share a lock, so a restart need not wait for a lease to end."""
        if sys.platform == "win32":
            return
        import fcntl

        file = self._files.enter_context(open(f"{self._database.url.database}.lock", "a"))  # noqa: SIM115
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            pass
        else:
            await self._database.execute(replicas.update().values(lease=0))
        fcntl.flock(file, fcntl.LOCK_SH)
