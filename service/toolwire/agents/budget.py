"""How much a run may use, and how much it has."""

import math
from collections.abc import Iterator
from dataclasses import astuple, dataclass

from toolwire.errors import Code, Failure
from toolwire.models import Usage


@dataclass(frozen=True)
class Limits:
    """None sets no limit."""

    max_turns: int | None = None
    max_tool_calls: int | None = None
    max_total_tokens: int | None = None
    timeout: float | None = None

    def faults(self) -> Iterator[str]:
        for name, value in vars(self).items():
            if value is None or (name == "max_tool_calls" and value == 0):
                continue
            if not (isinstance(value, int | float) and 0 < value < math.inf):
                yield f"{name} is {value!r}, but must be a positive number."

    def lowered_to(self, other: "Limits") -> "Limits":
        pairs = zip(astuple(self), astuple(other), strict=True)
        return Limits(*(min((n for n in pair if n is not None), default=None) for pair in pairs))


def exceeded(reason: str, limit: str) -> Failure:
    return Failure(Code.RUN_LIMIT_EXCEEDED, f"The run reached its limit of {limit}.", reason=reason)


@dataclass(frozen=True)
class Spending:
    usage: Usage
    turns: int
    tool_calls: int


class Budget:
    """What a run has used. What an inner run uses counts against each run around it too."""

    def __init__(self, limits: Limits, outer: "Budget | None" = None) -> None:
        self.limits = limits
        self.usage = Usage()
        self._chain: list[Budget] = [self, *(outer._chain if outer else ())]
        self._own_turns = 0
        self._turns = 0
        self._tool_calls = 0

    def start_turn(self) -> int:
        """Returns the turn's number among the run's own."""
        for budget in self._chain:
            budget._check_tokens()
            if (limit := budget.limits.max_turns) is not None and budget._turns >= limit:
                raise exceeded("MAX_TURNS", f"{limit} turns")
        for budget in self._chain:
            budget._turns += 1
        self._own_turns += 1
        return self._own_turns

    def start_tool_calls(self, count: int) -> None:
        for budget in self._chain:
            budget._check_tokens()
            limit = budget.limits.max_tool_calls
            if limit is not None and budget._tool_calls + count > limit:
                raise exceeded("MAX_TOOL_CALLS", f"{limit} tool calls")
        for budget in self._chain:
            budget._tool_calls += count

    def spend(self, usage: Usage) -> None:
        for budget in self._chain:
            budget.usage += usage

    @property
    def spending(self) -> Spending:
        return Spending(self.usage, self._turns, self._tool_calls)

    def add(self, spending: Spending) -> None:
        """Counts what an inner run used before a restart."""
        self.spend(spending.usage)
        for budget in self._chain:
            budget._turns += spending.turns
            budget._tool_calls += spending.tool_calls

    def _check_tokens(self) -> None:
        limit = self.limits.max_total_tokens
        if limit is not None and self.usage.input_tokens + self.usage.output_tokens >= limit:
            raise exceeded("MAX_TOTAL_TOKENS", f"{limit} tokens")
