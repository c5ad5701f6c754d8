"""Refuses the calls that a saturated event loop could only finish too late.

When the loop is what is short, requests queue inside gRPC, where nothing can see them. The oldest
comes out first, with the least time left, so without this none would succeed.
"""

import time
from collections import defaultdict

from toolwire.errors import Code, Failure

_WINDOW_SECONDS = 0.5
# The fraction of a core from which the loop counts as saturated.
_SATURATED = 0.8
_REPLY_SECONDS = 0.05


class Shedder:
    def __init__(self) -> None:
        self._usual_seconds = defaultdict[str, float](float)
        self._looked, self._cpu = time.monotonic(), time.thread_time()
        self._is_saturated = False

    def note_success(self, tool: str, seconds: float) -> None:
        self._usual_seconds[tool] += (seconds - self._usual_seconds[tool]) / 16

    def check(self, tool: str, deadline: float) -> None:
        if (now := time.monotonic()) > self._looked + _WINDOW_SECONDS:
            cpu = time.thread_time()
            self._is_saturated = cpu - self._cpu > _SATURATED * (now - self._looked)
            self._looked, self._cpu = now, cpu
        if self._is_saturated and deadline - now < 1.5 * self._usual_seconds[tool] + _REPLY_SECONDS:
            message = "The server is too busy to finish this call in time, so nothing ran."
            raise Failure(Code.OVERLOADED, message, reason="TOO_LITTLE_TIME", retry_after=1)
