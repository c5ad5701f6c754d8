"""A rate limit for each caller."""

import time
from collections import OrderedDict
from collections.abc import Hashable

from toolwire.errors import Code, Failure

_MAX_CALLERS = 10_000


class RateLimiter:
    """A token bucket that holds one second's worth."""

    def __init__(self, per_second: float) -> None:
        self._rate = per_second
        self._capacity = max(per_second, 1)
        self._buckets: OrderedDict[Hashable, tuple[float, float]] = OrderedDict()

    def spend(self, caller: Hashable, cost: int) -> None:
        """Raises `Overloaded` if the bucket is empty. A large cost leaves it in debt."""
        now = time.monotonic()
        tokens, then = self._buckets.pop(caller, (self._capacity, now))
        tokens = min(self._capacity, tokens + (now - then) * self._rate)
        self._buckets[caller] = (tokens - cost if tokens >= 1 else tokens), now
        if len(self._buckets) > _MAX_CALLERS:
            self._buckets.popitem(last=False)
        if tokens < 1:
            message = f"You are over the limit of {self._rate:g} calls a second."
            wait = (1 - tokens) / self._rate
            raise Failure(Code.OVERLOADED, message, reason="RATE_LIMITED", retry_after=wait)
