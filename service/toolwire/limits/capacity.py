"""A limit that many callers share, and that none of them can keep from the others."""

from toolwire.access.identity import Principal
from toolwire.errors import Code, Failure

# A tenant, or else a subject.
Party = tuple[str, str]


def party_of(principal: Principal) -> Party:
    return (principal.tenant, "") if principal.tenant else ("", principal.subject)


class Capacity:
    """Takes nothing back. When it is full, a party below an equal share gets into a reserve.

    The reserve is a quarter of the limit. The last to get in may pass either, so that no amount
    is too large ever to fit.
    """

    def __init__(self, limit: int, message: str, reason: str, *, has_reserve: bool = True) -> None:
        self.limit = limit
        self.total = 0
        self._refusal = message, reason
        self._reserve = limit / 4 if has_reserve else 0
        self._in_reserve = 0
        self._held: dict[Party, int] = {}

    def has_room(self, party: Party) -> bool:
        if self.total < self.limit:
            return True
        share = self.limit / (len(self._held) + (party not in self._held))
        return self._in_reserve < self._reserve and self._held.get(party, 0) < share

    def require_room(self, party: Party) -> None:
        """Raises `Overloaded` if there is none."""
        if not self.has_room(party):
            raise self.refusal()

    def refusal(self) -> Failure:
        message, reason = self._refusal
        return Failure(Code.OVERLOADED, message, reason=reason, retry_after=1)

    def take(self, party: Party, amount: int = 1) -> "Share":
        if self.total >= self.limit:
            self.require_room(party)
        return Share(self, party, amount)

    def add(self, party: Party, amount: int = 1) -> "Share":
        """For what can no longer be refused."""
        return Share(self, party, amount)


class Share:
    """What one request holds of a capacity."""

    __slots__ = ("_amount", "_capacity", "_is_in_reserve", "_party")

    def __init__(self, capacity: Capacity, party: Party, amount: int) -> None:
        self._capacity, self._party, self._amount = capacity, party, amount
        # What a party was given beyond its right must not use up the others' reserve.
        self._is_in_reserve = capacity.total >= capacity.limit and capacity.has_room(party)
        capacity.total += amount
        if self._is_in_reserve:
            capacity._in_reserve += amount
        if amount:
            capacity._held[party] = capacity._held.get(party, 0) + amount

    def __enter__(self) -> None:
        pass

    def release(self, *details: object) -> None:
        """Doing so twice does no harm."""
        if amount := self._amount:
            capacity, self._amount = self._capacity, 0
            capacity.total -= amount
            if self._is_in_reserve:
                capacity._in_reserve -= amount
            if held := capacity._held.pop(self._party) - amount:
                capacity._held[self._party] = held

    __exit__ = release
