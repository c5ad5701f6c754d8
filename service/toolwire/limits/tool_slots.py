"""How many calls one tool has at a time, so that a stuck tool fills only its own slots."""

from collections.abc import Callable

from toolwire.limits.capacity import CallerKey, Capacity, Reservation
from toolwire.limits.threads import Thread, ThreadPool
from toolwire.limits.worker_slots import WorkerSlots
from toolwire.settings import Settings
from toolwire.siblings import this_worker


class ToolSlots:
    def __init__(self, name: str, max_concurrency: int | None, settings: Settings) -> None:
        self.threads = ThreadPool(name, settings.threads_per_tool)
        limit = max_concurrency or settings.max_concurrent_calls
        full = f"{name} is at its limit of {limit} calls at a time."
        # A tool's own limit is a promise to its code, so it has no reserve, and holds for workers.
        self._capacity = Capacity(limit, full, "TOOL_BUSY", has_reserve=not max_concurrency)
        self._across_workers = (
            WorkerSlots(this_worker, name, limit) if this_worker and max_concurrency else None
        )

    def take(self, caller_key: CallerKey) -> "Slot":
        """Raises `Overloaded` if all are taken."""
        reservation, unlock = self._capacity.take(caller_key), None
        if self._across_workers and not (unlock := self._across_workers.take()):
            reservation.release()
            raise self._capacity.refusal()
        return Slot(reservation, unlock, self.threads)


class Slot:
    """What one call holds at its tool."""

    __slots__ = ("_reservation", "_unlock", "thread", "threads")

    def __init__(
        self, reservation: Reservation, unlock: Callable[[], None] | None, threads: ThreadPool
    ) -> None:
        self._reservation = reservation
        self._unlock = unlock
        self.threads = threads
        # One of `threads`, once the call has taken it. It is released with the slot.
        self.thread: Thread | None = None

    def release(self, _: object = None) -> None:
        self._reservation.release()
        if self._unlock:
            self._unlock()
        if self.thread:
            self.thread.release()
