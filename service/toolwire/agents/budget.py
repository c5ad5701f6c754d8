"""How much a run may use, and how much it has."""

import math
from collections.abc import Iterator
from dataclasses import astuple, dataclass, field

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
    usage: Usage = field(default_factory=Usage)
    turns: int = 0
    tool_calls: int = 0
    # Those that no provider reported. They count against the limit, and are never in `usage`.
    estimated_tokens: int = 0

    def __add__(self, more: "Spending") -> "Spending":
        return Spending(
            self.usage + more.usage,
            self.turns + more.turns,
            self.tool_calls + more.tool_calls,
            self.estimated_tokens + more.estimated_tokens,
        )


class Budget:
    """What a run has used. What an inner run uses counts against each run around it too."""

    def __init__(self, limits: Limits, outer: "Budget | None" = None) -> None:
        self.limits = limits
        self.spent = Spending()
        self._chain: list[Budget] = [self, *(outer._chain if outer else ())]

    def start(self, *, turns: int = 0, tool_calls: int = 0) -> None:
        """Counts what is about to begin, or raises if a limit has no room for it."""
        for budget in self._chain:
            limits, spent = budget.limits, budget.spent
            tokens = spent.usage.input_tokens + spent.usage.output_tokens + spent.estimated_tokens
            if (limit := limits.max_total_tokens) is not None and tokens >= limit:
                estimate = spent.estimated_tokens
                note = f", counting an estimate of {estimate} unreported ones" if estimate else ""
                raise exceeded("MAX_TOTAL_TOKENS", f"{limit} tokens{note}")
            if (limit := limits.max_turns) is not None and spent.turns + turns > limit:
                raise exceeded("MAX_TURNS", f"{limit} turns")
            if (
                limit := limits.max_tool_calls
            ) is not None and spent.tool_calls + tool_calls > limit:
                raise exceeded("MAX_TOOL_CALLS", f"{limit} tool calls")
        self.add(Spending(turns=turns, tool_calls=tool_calls))

    def add(self, spending: Spending) -> None:
        for budget in self._chain:
            budget.spent += spending
