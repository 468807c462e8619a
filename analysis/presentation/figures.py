"""Plotly figures as plain data.

A colour is a name such as "@good", which charts.js replaces with the page's own, in light or dark. Plotly reads markup
in its labels, so names are written beside a figure and never in it.
"""

import math
from collections.abc import Iterable, Sequence
from statistics import median_low
from typing import Any

from analysis.presentation.effects import Effect, Reading
from analysis.result import AgePoint, TrendPoint

Figure = dict[str, Any]
Points = Sequence[TrendPoint | AgePoint]

# A trend's axis holds the bands, and the points with bands, up to so many times as wide as the median one.
WIDEST_BAND = 1.5
WIDEST_POINT = 4


def axis_key(effect: Effect) -> str:
    """Rates share an axis, in points. Any other metric has a scale of its own."""
    return "rate" if effect.metric.unit == "rate" else f"metric {effect.metric.key}"


def axis_reaches(effects: Iterable[Effect]) -> dict[str, float]:
    """How far each axis must run on both sides of zero to hold its intervals and margins."""
    reaches: dict[str, float] = {}
    for effect in effects:
        readings = filter(None, [*_drawn(effect), effect.all_traffic])
        marks = [effect.limit or 0, *(bound for reading in readings for bound in reading.row.ci or ())]
        reaches[axis_key(effect)] = max(reaches.get(axis_key(effect), 0), *map(abs, marks))
    return reaches


def interval_bar(effect: Effect, reach: float) -> Figure | None:
    if effect.row.ci is None:
        return None
    main, *wider = _drawn(effect)
    traces = _bar(main, 0.3 if wider else 0, 1, {"size": 13})
    for reading in wider:
        traces += _bar(reading, -0.65, 0.3, {"size": 10, "symbol": "diamond"})
    return _on_axis(effect, traces, reach, effect.limit)


def plain_bar(reading: Reading, reach: float) -> Figure | None:
    """With no margin, as nothing is judged on it."""
    return _on_axis(reading, _bar(reading, 0, 1, {"size": 13}), reach, None) if reading.row.ci else None


def trend(effect: Effect) -> Figure | None:
    """The change up to each day, in its interval. One day makes no trend."""
    if len(points := effect.trend) < 2:
        return None
    days = [point.day.isoformat() for point in points]
    days_a_tick = (points[-1].day - points[0].day).days // 4 + 1
    axis = {"type": "date", "tickformat": "%-d %b", "tick0": days[0], "dtick": days_a_tick * 864e5}
    return _curve(effect, days, points, axis, "%{x|%-d %b}", f"@{effect.change.tone}")


def since_exposure(effect: Effect) -> Figure | None:
    """The change on each day since exposure alone. A user's first 24 hours are day 1."""
    if len(points := effect.since_exposure) < 2:
        return None
    axis = {"tickprefix": "Day ", "tick0": 1, "dtick": points[-1].age // 4 + 1}
    return _curve(effect, [point.age + 1 for point in points], points, axis, "%{x}", "@muted")


def _curve(
    effect: Effect, places: Sequence[str | int], points: Points, axis: Figure, hover: str, colour: str
) -> Figure:
    factor = effect.format.factor
    banded = [(place, point.ci) for place, point in zip(places, points, strict=True) if point.ci]
    outline = [(place, ci[1]) for place, ci in banded] + [(place, ci[0]) for place, ci in reversed(banded)]
    band = {"x": [place for place, _ in outline], "y": [bound * factor for _, bound in outline], "mode": "none"}
    line = {
        "x": places,
        "y": [point.delta * factor for point in points],
        "text": [f"{effect.format.delta(point.delta)}<br>{effect.format.interval(point.ci)}" for point in points],
        "hovertemplate": hover + ": %{text}<extra></extra>",
    }
    extent = [bound * factor for bound in _extent(points)]
    return {
        "data": [
            {**band, "fill": "toself", "fillcolor": colour, "opacity": 0.2, "hoverinfo": "skip"},
            {**line, "mode": "lines+markers", "line": {"color": colour, "width": 2.5}, "marker": {"size": 5}},
        ],
        "layout": {
            **layout(l=8, r=24, t=8, b=32),
            "hovermode": "closest",
            "xaxis": {**axis, "showgrid": False, "zeroline": False, "ticklabelstandoff": 8, "fixedrange": True},
            "yaxis": {**_change_axis(effect), "range": extent, "automargin": True, "ticklabelstandoff": 6},
        },
    }


def _extent(points: Points) -> tuple[float, float]:
    """Zero, the usual bands, and the days that are not far noisier than those. The widest bands run off the chart."""
    widths = [point.ci[1] - point.ci[0] if point.ci else math.inf for point in points]
    usual, marks = median_low(widths), [0.0]
    for point, width in zip(points, widths, strict=True):
        marks += [point.delta] if width <= WIDEST_POINT * usual else []
        marks += point.ci if point.ci and width <= WIDEST_BAND * usual else []
    room = 0.1 * (max(marks) - min(marks)) or 0.01
    return min(marks) - room, max(marks) + room


def _on_axis(reading: Reading, traces: list[dict[str, Any]], reach: float, limit: float | None) -> Figure:
    factor = reading.format.factor
    edge = 1.15 * (reach * factor or 1)
    return {
        "data": traces,
        "layout": {
            **layout(l=24, r=24, t=2, b=20),
            "barmode": "overlay",
            "xaxis": {**_change_axis(reading), "range": [-edge, edge]},
            "yaxis": {"visible": False, "fixedrange": True, "range": [-1, 1]},
            "shapes": [] if limit is None else _margin(limit * factor, -reading.direction * edge),
        },
    }


def _drawn(effect: Effect) -> list[Reading]:
    """Safety is judged in the wider scope, so its interval is drawn against the margin too."""
    return [effect, effect.user_scope] if effect.user_scope else [effect]


def _bar(reading: Reading, y: float, thickness: float, dot: dict[str, Any]) -> list[dict[str, Any]]:
    if reading.row.ci is None or reading.row.delta is None:
        return []
    factor, colour = reading.format.factor, f"@{reading.change.tone}"
    low, high = (bound * factor for bound in reading.row.ci)
    bar = {"type": "bar", "orientation": "h", "base": [low], "x": [high - low], "y": [y], "width": thickness}
    marker = {**dot, "color": colour, "line": {"color": "@paper", "width": 1.5}}
    return [
        {**bar, "marker": {"color": colour, "opacity": 0.5, "cornerradius": 4}, "hoverinfo": "skip"},
        {"mode": "markers", "x": [reading.row.delta * factor], "y": [y], "marker": marker, "hoverinfo": "skip"},
    ]


def _margin(limit: float, edge: float) -> list[dict[str, Any]]:
    """A dashed line at the margin, with the losses beyond it shaded."""
    upright = {"yref": "paper", "y0": 0, "y1": 1, "x0": limit}
    return [
        {
            **upright,
            "type": "rect",
            "x1": edge,
            "layer": "below",
            "fillcolor": "@bad",
            "opacity": 0.08,
            "line": {"width": 0},
        },
        {**upright, "type": "line", "x1": limit, "line": {"color": "@bad", "width": 1.5, "dash": "4px,3px"}},
    ]


def _change_axis(effect: Reading) -> dict[str, Any]:
    return {
        "ticksuffix": effect.format.delta_suffix,
        "tickformat": "+,~r",
        "labelalias": {f"+0{effect.format.delta_suffix}": "0"},
        "tickangle": 0,
        "nticks": 6,
        "gridcolor": "@grid",
        "zerolinecolor": "@text",
        "zerolinewidth": 1.5,
        "fixedrange": True,
    }


def layout(**margin: int) -> dict[str, Any]:
    return {
        "margin": margin,
        "showlegend": False,
        "hovermode": False,
        "font": {"color": "@muted", "family": "system-ui, sans-serif", "size": 13},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
    }
