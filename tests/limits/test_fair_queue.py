"""Races that no client can bring about at will."""

import asyncio

import pytest

from toolwire.errors import Code, Failure
from toolwire.limits.capacity import Capacity
from toolwire.limits.fair_queue import FairQueue

ADA, BOB = ("", "ada"), ("", "bob")


async def queue_of(*callers):
    """Returns the queue, a waiting task for each caller, its length, and what it has released."""
    length, released = Capacity(10, "Full.", "FULL"), []
    queue = FairQueue(length, released.append)
    tasks = [asyncio.create_task(queue.wait(caller)) for caller in callers]
    await asyncio.sleep(0)
    return queue, tasks, length, released


async def test_caller_keeps_its_position_until_it_is_granted_something():
    queue, (cancelled, refused, *served), length, _ = await queue_of(ADA, ADA, ADA, ADA, BOB)
    cancelled.cancel()
    queue.refuse(queue.first(), Failure(Code.OVERLOADED, "Too late."))
    assert queue.first(lambda caller: caller != ADA).caller_key == BOB
    for number in range(3):
        queue.grant(queue.first(), number)
    with pytest.raises(Failure, match="Too late"):
        await refused
    assert await asyncio.gather(*served) == [0, 2, 1]
    assert (queue.first(), length.total) == (None, 0)


async def test_what_a_cancelled_waiter_was_granted_is_released():
    queue, tasks, length, released = await queue_of(ADA, BOB)
    queue.grant(queue.first(), "thread")
    queue.refuse(queue.first(), Failure(Code.OVERLOADED, "Too late."))
    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks)
    assert all(task.cancelled() for task in tasks)
    assert (released, length.total) == (["thread"], 0)
