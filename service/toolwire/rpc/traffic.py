"""Counts the RPCs in flight, so that a stopping server can wait for them."""

import asyncio
from contextlib import suppress

from toolwire.errors import Code, Failure


class Traffic:
    """Each RPC runs inside `with traffic:`."""

    def __init__(self) -> None:
        self._count = 0
        self._closed = False
        self._drained = asyncio.Event()

    def __enter__(self) -> None:
        if self._closed:
            message = "The server is stopping, and nothing ran."
            raise Failure(Code.UNAVAILABLE, message, reason="SHUTTING_DOWN", retry_after=0)
        self._count += 1

    def __exit__(self, *details: object) -> None:
        self._count -= 1
        if self._closed and not self._count:
            self._drained.set()

    async def drain(self, seconds: float) -> None:
        """Refuses new RPCs, and waits at most this long for the rest to end."""
        self._closed = True
        if self._count:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._drained.wait(), seconds)
