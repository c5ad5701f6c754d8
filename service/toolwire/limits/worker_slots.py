"""A limit that holds across the processes of `--workers`."""

import random
import zlib
from collections.abc import Callable
from contextlib import suppress

from toolwire.siblings import Worker

_MOST_SLOTS = 2**30


class WorkerSlots:
    """Each slot is a lock on one byte of a file. The kernel frees those of a worker that dies."""

    def __init__(self, worker: Worker, name: str, count: int) -> None:
        self._file = worker.slots
        self._first = zlib.crc32(name.encode()) * _MOST_SLOTS
        self._count = min(count, _MOST_SLOTS)
        # A process is never refused a lock that it holds itself.
        self._held: set[int] = set()
        self._dice = random.Random()

    def take(self) -> Callable[[], None] | None:
        """Returns what frees the slot, or None if all are taken."""
        import fcntl  # Windows has neither this nor workers.

        def free() -> None:
            self._held.remove(slot)
            fcntl.lockf(self._file, fcntl.LOCK_UN, 1, self._first + slot)

        start = self._dice.randrange(self._count)
        for step in range(self._count):
            if (slot := (start + step) % self._count) not in self._held:
                with suppress(BlockingIOError, PermissionError):
                    fcntl.lockf(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, self._first + slot)
                    self._held.add(slot)
                    return free
        return None
