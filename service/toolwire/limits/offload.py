"""Moves the work on a large input to a thread, so that it does not hold up the event loop."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

T = TypeVar("T")

# Longer text is worth the trip to a thread.
_LARGE_BYTES = 16 * 1024
# Once one request's small inputs have held the loop for this long, the rest count as large.
_LOOP_SECONDS = 0.06


def is_large(size: int, seconds_spent: float = 0) -> bool:
    return size > _LARGE_BYTES or seconds_spent > _LOOP_SECONDS


async def offload_if_large(
    work: Callable[[], T],
    size: int,
    seconds_spent: float = 0,
    to_thread: Callable[[Callable[[], T]], Awaitable[T]] = asyncio.to_thread,
) -> T:
    return await to_thread(work) if is_large(size, seconds_spent) else work()
