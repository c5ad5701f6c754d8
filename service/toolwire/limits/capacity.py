"""A limit for all callers together, which none of them can keep from the others."""

from toolwire.access.identity import Principal
from toolwire.errors import Code, Failure

# A tenant, or else a subject.
CallerKey = tuple[str, str]


def caller_key_of(principal: Principal) -> CallerKey:
    return (principal.tenant, "") if principal.tenant else ("", principal.subject)


class Capacity:
    """When it is full, a caller that holds less than an equal part of it gets into a reserve.

    The reserve is a quarter of the limit. The last to get in may exceed either, so that no amount
    is too large ever to fit. Nothing is ever taken back.
    """

    def __init__(self, limit: int, message: str, reason: str, *, has_reserve: bool = True) -> None:
        self.limit = limit
        self.total = 0
        self._refusal = message, reason
        self._reserve = limit / 4 if has_reserve else 0
        self._in_reserve = 0
        self._held: dict[CallerKey, int] = {}

    def has_room(self, caller_key: CallerKey) -> bool:
        if self.total < self.limit:
            return True
        equal_part = self.limit / (len(self._held) + (caller_key not in self._held))
        return self._in_reserve < self._reserve and self._held.get(caller_key, 0) < equal_part

    def require_room(self, caller_key: CallerKey) -> None:
        """Raises `Overloaded` if there is none."""
        if not self.has_room(caller_key):
            raise self.refusal()

    def refusal(self) -> Failure:
        message, reason = self._refusal
        return Failure(Code.OVERLOADED, message, reason=reason, retry_after=1)

    def take(self, caller_key: CallerKey, amount: int = 1) -> "Reservation":
        if self.total >= self.limit:
            self.require_room(caller_key)
        return Reservation(self, caller_key, amount)

    def add(self, caller_key: CallerKey, amount: int = 1) -> "Reservation":
        """For what can no longer be refused."""
        return Reservation(self, caller_key, amount)


class Reservation:
    """What one request holds of a capacity."""

    __slots__ = ("_amount", "_caller_key", "_capacity", "_is_in_reserve")

    def __init__(self, capacity: Capacity, caller_key: CallerKey, amount: int) -> None:
        self._capacity, self._caller_key, self._amount = capacity, caller_key, amount
        # What `add` counts for a caller with no room must not use up the others' reserve.
        self._is_in_reserve = capacity.total >= capacity.limit and capacity.has_room(caller_key)
        capacity.total += amount
        if self._is_in_reserve:
            capacity._in_reserve += amount
        if amount:
            capacity._held[caller_key] = capacity._held.get(caller_key, 0) + amount

    def __enter__(self) -> None:
        pass

    def release(self, *details: object) -> None:
        """Doing so twice does no harm."""
        if amount := self._amount:
            capacity, self._amount = self._capacity, 0
            capacity.total -= amount
            if self._is_in_reserve:
                capacity._in_reserve -= amount
            if held := capacity._held.pop(self._caller_key) - amount:
                capacity._held[self._caller_key] = held

    __exit__ = release
