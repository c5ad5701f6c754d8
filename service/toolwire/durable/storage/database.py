"""Connects to SQLite or PostgreSQL, and runs transactions."""

import asyncio
import os
import sqlite3
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from operator import methodcaller
from typing import Any, TypeVar

import sqlalchemy as sa
from pydantic import SecretStr

from toolwire.durable.storage import migration, tables
from toolwire.durable.storage.keys import Keys, key_required, keys_beside, parse_keys
from toolwire.durable.storage.signals import Signals
from toolwire.errors import Code, Failure, StartupError
from toolwire.telemetry.logs import logger

T = TypeVar("T")
Transaction = Callable[[sa.Connection], T]

# The most that a caller waits for the database.
PATIENCE_SECONDS = 10
_POSTGRES_CONNECTIONS = 8
OUTAGES = (sa.exc.OperationalError, sa.exc.InterfaceError, sa.exc.TimeoutError, TimeoutError)
_PROBE_BYTES = 256 * 1024


def parse_url(text: str) -> sa.URL:
    """No message repeats the URL, which may hold a password."""
    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        url = sa.URL.create("unknown")
    if url.drivername in ("postgres", "postgresql", "postgresql+psycopg"):
        if "@" in f"{url.host}{url.database}":
            raise StartupError("database (TOOLWIRE_DATABASE) has a stray '@'. Write it as %40.")
        return url.set(drivername="postgresql+psycopg")
    if url.drivername == "sqlite" and url.database not in (None, "", ":memory:") and not url.host:
        return url
    raise StartupError(
        "database (TOOLWIRE_DATABASE) must be sqlite:///FILE or postgresql://USER@HOST/NAME."
    )


def unavailable() -> Failure:
    message = "The database cannot be reached. Durable runs go on when it is back."
    return Failure(Code.UNAVAILABLE, message, reason="DATABASE_UNAVAILABLE", retry_after=1)


class Database:
    """`read` and `write` raise `Unavailable` during an outage."""

    keys: Keys  # Once it is open.

    def __init__(self, url: sa.URL, lease: float, secret_key: SecretStr | None) -> None:
        self.url = url
        self.is_sqlite = url.drivername == "sqlite"
        self._given_keys = parse_keys(secret_key.get_secret_value()) if secret_key else []
        self._lease = lease
        # SQLite has one writer at a time, and makes the others poll for their turn.
        self._size = 1 if self.is_sqlite else _POSTGRES_CONNECTIONS
        self._engine = self.new_engine()
        self._threads = ThreadPoolExecutor(self._size, thread_name_prefix="toolwire-database")
        # A replica with a long queue of writes is busy, and must not look dead.
        self._urgent_thread = ThreadPoolExecutor(1, thread_name_prefix="toolwire-lease")
        self.signals = Signals(None if self.is_sqlite else self.new_engine())
        self._is_out = False

    def new_engine(self, **options: Any) -> sa.Engine:
        options |= {"pool_size": self._size, "hide_parameters": True}
        if self.is_sqlite:
            engine = sa.create_engine(self.url, max_overflow=1, **options)
            sa.event.listen(engine, "connect", _prepare_sqlite)
            return engine
        timeouts = {"connect_timeout": "5", "tcp_user_timeout": "15000", "keepalives_idle": "10"}
        url = self.url.set(query=timeouts | dict(self.url.query))
        engine = sa.create_engine(url, max_overflow=2, pool_pre_ping=True, **options)
        sa.event.listen(engine, "connect", self._prepare_postgres)
        return engine

    def _prepare_postgres(self, connection: Any, _: object) -> None:
        # A replica that freezes inside a transaction must not keep its locks from the next.
        limit = max(int(self._lease * 500), 1000)
        connection.execute(f"SET idle_in_transaction_session_timeout = {limit}")
        connection.commit()

    async def open(self) -> None:
        loop = asyncio.get_running_loop()
        try:
            await loop.run_in_executor(self._threads, self._open)
        except sa.exc.DBAPIError as error:
            where = f" {self.url.database}" if self.is_sqlite else ""
            problem = f"The database{where} cannot be opened: {self.cause(error)}"
            raise StartupError(problem) from None
        self.signals.start()

    def _open(self) -> None:
        self.keys = self._transact(self._find_keys)
        self._query(migration.refuse_beside_old_replicas)
        self._transact(migration.create)

    def _find_keys(self, _: sa.Connection) -> Keys:
        keys = self._given_keys
        if self.is_sqlite:
            return Keys(keys + keys_beside(str(self.url.database), may_create=not keys))
        if not keys:
            raise key_required()
        return Keys(keys)

    async def drop_old_copies(self) -> None:
        """It takes as long as it takes, as it is done once, before the server serves."""
        loop = asyncio.get_running_loop()
        try:
            await loop.run_in_executor(self._threads, self._query, migration.drop_old_copies)
        except sa.exc.DBAPIError as error:
            problem = "Old secrets stay in the database's free space until you vacuum it: %s"
            logger.warning(problem, self.cause(error))

    def close(self) -> None:
        self.signals.stop()
        for threads in (self._threads, self._urgent_thread):
            threads.shutdown(wait=False, cancel_futures=True)
        self._engine.dispose()

    async def read(self, transaction: Transaction[T]) -> T:
        return await self._in_thread(self._threads, lambda: self._query(transaction))

    def _query(self, transaction: Transaction[T]) -> T:
        with self._engine.connect() as connection:
            if not self.is_sqlite:
                connection.execution_options(isolation_level="AUTOCOMMIT")
            return transaction(connection)

    async def write(self, transaction: Transaction[T], *, urgent: bool = False) -> T:
        """After `Unavailable`, the transaction may or may not have committed."""
        threads = self._urgent_thread if urgent else self._threads
        return await self._in_thread(threads, lambda: self._transact(transaction))

    async def execute(self, statement: sa.Executable) -> None:
        await self.write(lambda connection: connection.execute(statement).close())

    def takes_writes(self) -> bool:
        """Blocks. The write is a large one, since a full database may still change a row."""
        insert = tables.probes.insert().values(filler=os.urandom(_PROBE_BYTES))
        try:
            for statement in (insert, tables.probes.delete()):
                self._transact(methodcaller("execute", statement))
        except (sa.exc.DBAPIError, *OUTAGES) as error:
            # Any other fault is no reason to keep a write from being tried.
            return not (isinstance(error, OUTAGES) or _may_pass(error))
        return True

    def _transact(self, transaction: Transaction[T]) -> T:
        def once() -> T:
            with self._engine.connect() as connection, self.signals.sending(connection):
                if self.is_sqlite:
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                return transaction(connection)

        # Of two that insert the same key, the loser finds the winner's row on its next try.
        for _ in range(3):
            with suppress(sa.exc.IntegrityError):
                return once()
        return once()

    async def _in_thread(self, threads: ThreadPoolExecutor, function: Callable[[], T]) -> T:
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                result = await asyncio.get_running_loop().run_in_executor(threads, function)
        except (sa.exc.DBAPIError, *OUTAGES) as error:
            if not (isinstance(error, OUTAGES) or _may_pass(error)):
                raise
            if not self._is_out:
                logger.warning("The database cannot be reached: %s", self.cause(error))
            self._is_out = True
            raise unavailable() from None
        if self._is_out:
            logger.warning("The database is back.")
        self._is_out = False
        return result

    def cause(self, error: BaseException) -> str:
        """The driver's own words, on one line, with no password."""
        text = " ".join(str(getattr(error, "orig", error)).split()) or "it does not answer"
        for password in (self.url.password, *self.url.normalized_query.get("password", ())):
            text = text.replace(password, "***") if password else text
        return text


def _may_pass(error: sa.exc.DBAPIError) -> bool:
    # 25006: the server is read-only, as during a failover, or as hosts make one that is full.
    return error.connection_invalidated or getattr(error.orig, "sqlstate", "") == "25006"


def _prepare_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = "IMMEDIATE"
    connection.execute("PRAGMA busy_timeout = 5000")
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA secure_delete = ON")
    # Two that switch a new file to WAL together do not wait for each other: one fails at once.
    for pause in (0.05, 0.2, 1, None):
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if pause is None or error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            time.sleep(pause)
