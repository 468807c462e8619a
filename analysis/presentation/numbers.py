"""How a metric's numbers are written: rates as percentages, their differences in points."""

import math
from dataclasses import dataclass

from analysis.result import Comparison, Interval
from assignment.metrics import Unit

# For each unit: the factor, then what follows a value and what follows a difference.
UNITS: dict[Unit, tuple[int, str, str]] = {
    "rate": (100, "%", " pts"),
    "seconds": (1, " s", " s"),
    "milliseconds": (1, " ms", " ms"),
    "number": (1, "", ""),
}
MOST_DECIMALS = 12
MISSING = "–"
SMALLEST_P = 0.000001


@dataclass(frozen=True)
class Format:
    factor: int
    value_suffix: str
    delta_suffix: str
    decimals: int

    def value(self, value: float | None) -> str:
        return MISSING if value is None else self._digits(value) + self.value_suffix

    def delta(self, delta: float | None) -> str:
        if delta is None:
            return MISSING
        # A change that rounds to nothing has no sign. A bound keeps its own, which says if the interval holds zero.
        return self._signed(delta if round(delta * self.factor, self.decimals) else 0) + self.delta_suffix

    def interval(self, ci: Interval | None) -> str:
        return "" if ci is None else " to ".join(map(self._signed, ci))

    def margin(self, margin: float) -> str:
        """A margin was chosen, not measured, so it keeps its own digits."""
        written = f"{margin * self.factor:,g}{self.delta_suffix}"
        return "1 pt" if written == "1 pts" else written

    def _signed(self, number: float) -> str:
        return ("+" if number > 0 else "") + self._digits(number)

    def _digits(self, number: float) -> str:
        return ("−" if number < 0 else "") + f"{abs(number) * self.factor:,.{self.decimals}f}"


def format_for(row: Comparison, unit: Unit) -> Format:
    """Show two digits of the uncertainty, as more would be noise. With no interval, show three of the values."""
    factor, *suffixes = UNITS[unit]
    size = (row.ci[1] - row.ci[0]) / 2 if row.ci else 0
    size = size or max(abs(row.control_value or 0), abs(row.value or 0)) / 10
    decimals = 1 - math.floor(math.log10(size * factor)) if size else 0
    return Format(factor, suffixes[0], suffixes[1], min(max(decimals, 0), MOST_DECIMALS))


def relative(change: float) -> str:
    return Format(100, "%", "%", 2 if abs(change) < 0.01 else 1).delta(change)


def share(fraction: float) -> str:
    return f"{fraction:.1%}"


def p_text(p_value: float) -> str:
    if p_value < SMALLEST_P:
        return f"p < {SMALLEST_P:f}"
    return "p = " + f"{float(f'{p_value:.2g}'):.7f}".rstrip("0").rstrip(".")


def count(number: float) -> str:
    return f"{number:,.0f}"


def counted(number: int, things: str) -> str:
    """`things` marks its plural ending with {s}."""
    return f"{count(number)} {things.format(s='' if number == 1 else 's')}"
