"""Clicks by position, in the control and in one variant."""

from dataclasses import dataclass
from typing import Any

from analysis.presentation import numbers
from analysis.presentation.figures import Figure, layout
from analysis.result import LAST_POSITION, PositionRate, Result


@dataclass(frozen=True)
class Positions:
    control: list[PositionRate]
    variant: list[PositionRate]

    @property
    def rows(self) -> list[tuple[str, str, str]]:
        return [(_label(a), _words(a), _words(b)) for a, b in zip(self.control, self.variant, strict=True)]

    @property
    def figure(self) -> Figure:
        hollow = {"color": "@paper", "line": {"color": "@muted", "width": 1.5}}
        title = {"text": "Position", "font": {"size": 13}}
        return {
            "data": [_bars(self.control, hollow), _bars(self.variant, {"color": "@accent", "opacity": 0.7})],
            "layout": {
                **layout(l=8, r=8, t=8, b=48),
                "hovermode": "closest",
                "bargroupgap": 0.1,
                "xaxis": {"type": "category", "title": title, "tickangle": 0, "fixedrange": True},
                "yaxis": {"tickformat": ".1~%", "gridcolor": "@grid", "automargin": True, "fixedrange": True},
            },
        }


def positions_of(result: Result, variant: str) -> Positions | None:
    arms = [[rate for rate in result.positions if rate.variant == name] for name in (result.control, variant)]
    return Positions(*arms) if all(arms) else None


def _bars(rates: list[PositionRate], marker: dict[str, Any]) -> dict[str, Any]:
    above = [rate.ci[1] - rate.value if rate.ci else None for rate in rates]
    below = [rate.value - rate.ci[0] if rate.ci else None for rate in rates]
    return {
        "type": "bar",
        "x": [_label(rate) for rate in rates],
        "y": [rate.value for rate in rates],
        "error_y": {"array": above, "arrayminus": below, "color": "@text", "thickness": 1.5, "width": 3},
        "marker": marker,
        "hovertext": [_words(rate) for rate in rates],
        "hoverinfo": "text",
    }


def _label(rate: PositionRate) -> str:
    return f"{rate.position}{'+' * (rate.position == LAST_POSITION)}"


def _words(rate: PositionRate) -> str:
    return numbers.share(rate.value) + (f" ({' to '.join(map(numbers.share, rate.ci))})" if rate.ci else "")
