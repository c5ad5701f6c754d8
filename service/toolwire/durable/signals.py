"""Wakes those who wait for a change in the database, on this replica and on the others.

A signal carries no data and may be lost. Whoever wakes reads the database, and `Poller` finds the
changes whose signal never came.
"""

import asyncio
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Literal

import sqlalchemy as sa

# A run has new events; a run's replica has something to hear; a replica has stopped.
Topic = Literal["events", "orders", "replicas"]

_CHANNEL = "toolwire"


def signal(connection: sa.Connection, topic: Topic, run_id: str = "") -> None:
    """Sends a signal when the connection's transaction commits."""
    connection.info["signals"].add(f"{topic}:{run_id}")


class Signals:
    def __init__(self, postgres: sa.Engine | None) -> None:
        self._postgres = postgres
        self._sender = os.urandom(6).hex()
        self._loop = asyncio.get_running_loop()
        self._bells: dict[str, set[asyncio.Event]] = {}
        self._stopping = threading.Event()

    @contextmanager
    def bell(self, topic: Topic, run_id: str = "") -> Iterator[asyncio.Event]:
        """An event that each signal sets. Clear it before reading, then wait for it."""
        key, bell = f"{topic}:{run_id}", asyncio.Event()
        self._bells.setdefault(key, set()).add(bell)
        try:
            yield bell
        finally:
            self._bells[key].remove(bell)
            if not self._bells[key]:
                del self._bells[key]

    def awaited_runs(self) -> set[str]:
        return {key.partition(":")[2] for key in self._bells} - {""}

    def ring(self, topic: Topic, run_id: str) -> None:
        self._ring(f"{topic}:{run_id}")

    def _ring(self, *keys: str) -> None:
        for key in keys:
            for bell in self._bells.get(key, ()):
                bell.set()

    @contextmanager
    def sending(self, connection: sa.Connection) -> Iterator[None]:
        """Commits at the end of the block, and sends what was signalled in it."""
        keys = connection.info["signals"] = set()
        yield
        if keys and self._postgres:
            connection.execute(
                sa.select(sa.func.pg_notify(_CHANNEL, " ".join([self._sender, *keys])))
            )
        connection.commit()
        if keys:
            self._ring_from_thread(*keys)

    def _ring_from_thread(self, *keys: str) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(self._ring, *keys)

    def start(self) -> None:
        if self._postgres:
            threading.Thread(target=self._listen, args=[self._postgres], daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()

    def _listen(self, engine: sa.Engine) -> None:
        import psycopg

        while not self._stopping.is_set():
            with suppress(sa.exc.DBAPIError, psycopg.Error), engine.connect() as connection:
                driver: Any = connection.connection.driver_connection
                try:
                    driver.autocommit = True
                    driver.execute(f"LISTEN {_CHANNEL}")
                    while not self._stopping.is_set():
                        for notice in driver.notifies(timeout=1):
                            sender, _, keys = notice.payload.partition(" ")
                            if sender != self._sender:
                                self._ring_from_thread(*keys.split())
                finally:
                    connection.invalidate()
            self._stopping.wait(1)
