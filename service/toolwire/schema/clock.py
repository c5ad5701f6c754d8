"""Stops a check whose cost no count can foretell."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class TooSlow(BaseException):
    """Not an Exception, so that no validator can catch it."""


class _Clock:
    """Counts this thread's CPU time. One long pause, such as a collection, counts for little."""

    def __init__(self, seconds: float) -> None:
        self._left, self._longest_step = seconds, seconds / 5
        self._cpu, self._next_look = -1.0, time.perf_counter() + 0.002

    def tick(self) -> None:
        if (now := time.perf_counter()) > self._next_look:
            cpu, self._next_look = time.thread_time(), now + 0.002
            self._left -= min(cpu - self._cpu, self._longest_step) if self._cpu >= 0 else 0
            self._cpu = cpu
            if self._left < 0:
                raise TooSlow


_clock = ContextVar[_Clock | None]("clock", default=None)


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """`tick` raises `TooSlow` once the block has used this much CPU time."""
    token = _clock.set(_Clock(seconds))
    try:
        yield
    finally:
        _clock.reset(token)


def tick() -> None:
    if clock := _clock.get():
        clock.tick()
