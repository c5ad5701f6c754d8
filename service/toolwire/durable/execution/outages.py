"""Holds DBOS's queries back while the database is down or full, or the event loop is stuck.

Left to itself, DBOS drops a step's result if SQLite is full or PostgreSQL is read-only, and in
other outages doubles its pause up to a minute. It has no setting for either. It does try again
after a lost connection, so each outage is made one, and the next connection waits for its end.

Its threads also go on drawing runs from the queue for a replica whose event loop is stuck. Once the
others have written that replica off, nobody would take those runs from it.
"""

import sqlite3
import threading
import time
from contextlib import suppress

import sqlalchemy as sa

from toolwire.durable.storage.database import Database, unavailable

_PROBE_SECONDS = 0.5
_PULSE_POLL_SECONDS = 0.05
_SQLITE_OUTAGES = (
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_READONLY,
)
# Read-only, out of disk or memory, and a failure to read or write.
_POSTGRES_OUTAGES = ("25006", "53", "58")


class OutageGate:
    def __init__(self, database: Database, lease: float) -> None:
        self._database = database
        self._stuck_after = lease * 0.6
        self._loop_thread = threading.get_ident()
        self._pulsed = time.monotonic()
        self._is_out = False
        self._one_prober = threading.Lock()
        self._closed = threading.Event()

    def guard(self, engine: sa.Engine) -> None:
        sa.event.listen(engine, "handle_error", self._notice)
        sa.event.listen(engine, "do_connect", self._wait_for_database)
        sa.event.listen(engine, "checkout", self._wait_for_loop)
        if self._database.is_sqlite:
            sa.event.listen(engine, "invalidate", _roll_back)

    async def pulse(self) -> None:
        """Says that the event loop is running. Call it as often as the lease is renewed."""
        self._pulsed = time.monotonic()

    def close(self) -> None:
        """Fails the queries that wait, so that their threads end."""
        self._closed.set()

    def _notice(self, context: sa.engine.ExceptionContext) -> None:
        error = context.original_exception
        if (
            context.is_disconnect
            or context.connection is None  # It could not connect.
            or getattr(error, "sqlite_errorcode", 0) & 0xFF in _SQLITE_OUTAGES
            or (getattr(error, "sqlstate", None) or "").startswith(_POSTGRES_OUTAGES)
        ):
            self._is_out = context.is_disconnect = True

    def _wait_for_database(self, *_: object) -> None:
        with self._one_prober:
            while self._is_out:
                if self._closed.is_set():
                    raise unavailable()
                if self._database.takes_writes():
                    self._is_out = False
                else:
                    self._closed.wait(_PROBE_SECONDS)

    def _wait_for_loop(self, *_: object) -> None:
        if threading.get_ident() != self._loop_thread:
            while time.monotonic() - self._pulsed > self._stuck_after:
                if self._closed.wait(_PULSE_POLL_SECONDS):
                    return


def _roll_back(connection: sqlite3.Connection, *_: object) -> None:
    """A closed connection would keep the write lock until its last cursor is collected."""
    with suppress(sqlite3.Error):
        connection.rollback()
