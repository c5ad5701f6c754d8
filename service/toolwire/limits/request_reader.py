"""Keeps the bytes of requests in flight within a limit, though their size shows only on arrival."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from typing import TypeVar

from toolwire.errors import Code, Failure
from toolwire.limits.capacity import CallerKey, Capacity, Reservation

T = TypeVar("T")

# How many requests are read at a time, and how many may wait for that. Most take no time.
_READS, _WAITING = 16, 1000
# One that is slower gives up its turn, and counts as the largest that it could be.
_TURN_SECONDS = 1
_UPLOAD_SECONDS = 60


class RequestReader:
    def __init__(self, in_flight: Capacity, largest: int) -> None:
        self._in_flight = in_flight
        self._largest = largest
        full = "Too many requests are arriving at once, so nothing ran."
        self._reads = Capacity(_READS, full, "TOO_MANY_BYTES")
        self._waiting = Capacity(_WAITING, full, "TOO_MANY_BYTES")
        self._queues: dict[CallerKey, deque[asyncio.Future[Reservation]]] = {}

    async def read(self, caller_key: CallerKey, read: Callable[[], Awaitable[T]]) -> T:
        """Raises `Overloaded` before it reads, if the caller has no room."""
        turn = (
            self._reads.add(caller_key)
            if self._reads.has_room(caller_key)
            else await self._wait(caller_key)
        )
        slow: list[Reservation] = []
        loop, timeout = asyncio.get_running_loop(), asyncio.timeout(None)

        def give_up_turn() -> None:
            slow.append(self._in_flight.add(caller_key, self._largest))
            timeout.reschedule(loop.time() + _UPLOAD_SECONDS)
            self._pass_on(turn)

        timer = loop.call_later(_TURN_SECONDS, give_up_turn)
        try:
            self._in_flight.require_room(caller_key)
            async with timeout:
                return await read()
        except TimeoutError:
            message = f"The request did not arrive within {_UPLOAD_SECONDS} s."
            raise Failure(Code.INVALID_REQUEST, message) from None
        finally:
            timer.cancel()
            self._pass_on(turn)
            for reservation in slow:
                reservation.release()

    async def _wait(self, caller_key: CallerKey) -> Reservation:
        self._in_flight.require_room(caller_key)
        slot = self._waiting.take(caller_key)
        turn: asyncio.Future[Reservation] = asyncio.get_running_loop().create_future()
        self._queues.setdefault(caller_key, deque()).append(turn)
        try:
            return await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self._pass_on(turn.result())
            raise
        finally:
            slot.release()

    def _pass_on(self, turn: Reservation) -> None:
        turn.release()
        for caller_key in list(self._queues):
            queue = self._queues[caller_key]
            while queue and self._reads.has_room(caller_key):
                if not (waiter := queue.popleft()).done():
                    waiter.set_result(self._reads.add(caller_key))
                    self._queues[caller_key] = self._queues.pop(
                        caller_key
                    )  # Others come first next time.
            if not queue:
                del self._queues[caller_key]
