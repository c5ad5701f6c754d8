"""Figures and measures as Markdown."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from benchmarks.measuring import Sample


@dataclass(frozen=True)
class Measure:
    """A figure that holds on other machines too, such as a ratio. It may have a target."""

    name: str
    value: float
    at_least: float = -math.inf
    at_most: float = math.inf

    @property
    def has_target(self) -> bool:
        return math.isfinite(self.at_least) or math.isfinite(self.at_most)

    @property
    def is_met(self) -> bool:
        return self.at_least <= self.value <= self.at_most

    def row(self) -> list[str | float]:
        if not self.has_target:
            return [self.name, self.value, "", ""]
        is_floor = self.at_most == math.inf
        bound = f"≥ {number(self.at_least)}" if is_floor else f"≤ {number(self.at_most)}"
        return [self.name, self.value, bound, "met" if self.is_met else "MISSED"]


@dataclass(frozen=True)
class Report:
    """What a section found."""

    title: str
    figures: str
    measures: list[Measure]

    def markdown(self, *, with_targets: bool) -> str:
        header = ["Measure", "Measured", *(["Target", "Result"] if with_targets else [])]
        measures = table(header, (each.row()[: len(header)] for each in self.measures))
        parts = [f"### {self.title}", self.figures]
        return "\n\n".join([*parts, measures] if self.measures else parts)


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def table(header: Sequence[str], rows: Iterable[Sequence[str | float]]) -> str:
    cells = [[c if isinstance(c, str) else number(c) for c in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * widths[0], *(":".rjust(width, "-") for width in widths[1:])])
    lines = (
        [first.ljust(widths[0]), *map(str.rjust, others, widths[1:])] for first, *others in cells
    )
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def sample_table(samples: Mapping[str, Sample], unit: str) -> str:
    return table(
        ["", f"{unit.title()}s/s", f"CPU ms a {unit}", "p50 ms", "p99 ms", "Peak MiB"],
        ([name, s.rate, s.cpu_ms, s.p50_ms, s.p99_ms, s.peak_mib] for name, s in samples.items()),
    )
