"""A queue in which no caller's backlog holds up another caller."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import Generic, TypeVar

from toolwire.errors import Failure
from toolwire.limits.capacity import CallerKey, Capacity

T = TypeVar("T")


@dataclass(eq=False, slots=True)
class Waiter(Generic[T]):
    caller_key: CallerKey
    since: float
    deadline: float
    outcome: asyncio.Future[T]


class FairQueue(Generic[T]):
    """Requests wait here for a resource: callers round-robin, and each caller's oldest first.

    Whoever owns the resource looks at the `first` waiter, and then grants it one or refuses it.
    """

    def __init__(self, length: Capacity, release: Callable[[T], None]) -> None:
        """`release` takes back what was granted to a waiter just as it was cancelled."""
        self._length = length
        self._release = release
        self._waiters: OrderedDict[CallerKey, OrderedDict[Waiter[T], None]] = OrderedDict()

    async def wait(self, caller_key: CallerKey, deadline: float = inf) -> T:
        """Raises `Overloaded` if the queue is full. The deadline is only for the owner to read."""
        slot = self._length.take(caller_key)
        outcome: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        waiter = Waiter(caller_key, time.monotonic(), deadline, outcome)
        if caller_key not in self._waiters:
            self._waiters[caller_key] = OrderedDict()
        self._waiters[caller_key][waiter] = None
        try:
            return await outcome
        except asyncio.CancelledError:
            if outcome.cancelled():
                self._remove(waiter)
            elif not outcome.exception():
                self._release(outcome.result())
            raise
        finally:
            slot.release()
            # A refusal's traceback holds this frame, and a cycle would keep the payload in memory.
            del outcome, waiter

    def first(self, is_eligible: Callable[[CallerKey], bool] | None = None) -> Waiter[T] | None:
        for caller_key, waiters in self._waiters.items():
            if is_eligible is None or is_eligible(caller_key):
                for waiter in waiters:
                    # One that was cancelled stays here until its task next runs.
                    if not waiter.outcome.cancelled():
                        return waiter
        return None

    def grant(self, waiter: Waiter[T], resource: T) -> None:
        """Its caller goes to the back."""
        self._waiters.move_to_end(waiter.caller_key)
        self._remove(waiter)
        waiter.outcome.set_result(resource)

    def refuse(self, waiter: Waiter[T], failure: Failure) -> None:
        """Its caller has had nothing, and so stays at the front."""
        self._remove(waiter)
        waiter.outcome.set_exception(failure)

    def _remove(self, waiter: Waiter[T]) -> None:
        waiters = self._waiters[waiter.caller_key]
        del waiters[waiter]
        if not waiters:
            del self._waiters[waiter.caller_key]
