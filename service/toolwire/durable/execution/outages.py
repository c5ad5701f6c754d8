"""Holds DBOS's queries back while the database is down or full, and no longer than that.

Left to itself, DBOS drops a step's result if SQLite is full or PostgreSQL is read-only, and in
other outages doubles its pause up to a minute. It has no setting for either. It does try again
after a lost connection, so each outage is made one, and the next connection waits for its end.
"""

import sqlite3
import threading

import sqlalchemy as sa

from toolwire.durable.storage.database import Database, unavailable

_PROBE_SECONDS = 0.5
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
    def __init__(self, database: Database) -> None:
        self._database = database
        self._is_out = False
        self._one_prober = threading.Lock()
        self._closed = threading.Event()

    def guard(self, engine: sa.Engine) -> None:
        sa.event.listen(engine, "handle_error", self._notice)
        sa.event.listen(engine, "do_connect", self._wait)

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

    def _wait(self, *_: object) -> None:
        with self._one_prober:
            while self._is_out:
                if self._closed.is_set():
                    raise unavailable()
                if self._database.takes_writes():
                    self._is_out = False
                else:
                    self._closed.wait(_PROBE_SECONDS)
