"""Limits how many calls each principal makes in a second."""

import time
from collections import OrderedDict

from toolwire.access.identity import Principal
from toolwire.errors import Code, Failure

_MAX_CALLERS = 10_000


class RateLimiter:
    """A token bucket for each caller, which holds one second's worth."""

    def __init__(self, per_second: float) -> None:
        self._rate = per_second
        self._capacity = max(per_second, 1)
        self._buckets: OrderedDict[tuple[str, str], tuple[float, float]] = OrderedDict()

    def admit(self, principal: Principal) -> None:
        """Counts one call, or raises `Overloaded` if the bucket is empty."""
        if (tokens := self.charge(principal, 1)) < 0:
            self.charge(principal, -1)
            message = f"You are over the limit of {self._rate:g} calls a second."
            wait = -tokens / self._rate
            raise Failure(Code.OVERLOADED, message, reason="RATE_LIMITED", retry_after=wait)

    def charge(self, principal: Principal, calls: int) -> float:
        """Counts calls even if that leaves a debt. Returns what is left."""
        caller, now = (principal.tenant, principal.subject), time.monotonic()
        tokens, then = self._buckets.pop(caller, (self._capacity, now))
        tokens = min(self._capacity, tokens + (now - then) * self._rate) - calls
        self._buckets[caller] = tokens, now
        if len(self._buckets) > _MAX_CALLERS:
            self._buckets.popitem(last=False)
        return tokens
