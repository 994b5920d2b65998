"""The benchmark's tables."""

from dataclasses import dataclass
from statistics import median


def figure(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def with_spread(values):
    return f"{figure(median(values))} ({figure(min(values))} to {figure(max(values))})"


@dataclass
class Row:
    """A measure for each round, and either a peer's to divide it by or a bound of its own."""

    measure: str
    ours: list
    theirs: list | None = None
    at_least: float | None = None
    at_most: float | None = None

    @property
    def result(self):
        return median(self.ours) / (median(self.theirs) if self.theirs else 1)

    @property
    def missed(self):
        too_low = self.at_least is not None and self.result < self.at_least
        return too_low or (self.at_most is not None and self.result > self.at_most)

    @property
    def cells(self):
        target = f">= {self.at_least}" if self.at_least else f"<= {self.at_most}" if self.at_most else ""
        against = [with_spread(self.theirs), f"{self.result:.2f}"] if self.theirs else ["", ""]
        return [
            self.measure,
            with_spread(self.ours),
            *against,
            target,
            target and ("MISSED" if self.missed else "met"),
        ]


def print_rows(rows):
    """As a Markdown table."""
    lines = [["measure", "median (range)", "against", "ratio", "target", ""], *(row.cells for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        print("| " + " | ".join(map(str.ljust, line, widths)) + " |", flush=True)
