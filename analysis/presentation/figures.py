"""Plotly figures as plain data.

A colour is a name such as "@good", which charts.js replaces with the page's own, in light or dark. Plotly reads markup
in its labels, so names are written beside a figure and never in it.
"""

from collections.abc import Iterable
from typing import Any

from analysis.presentation.effects import Effect, Reading

Figure = dict[str, Any]


def axis_key(effect: Effect) -> str:
    """Rates share an axis, in points. Any other metric has a scale of its own."""
    return "rate" if effect.metric.unit == "rate" else f"metric {effect.metric.key}"


def axis_reaches(effects: Iterable[Effect]) -> dict[str, float]:
    """How far each axis must run on both sides of zero to hold its intervals and margins."""
    reaches: dict[str, float] = {}
    for effect in effects:
        marks = [effect.limit or 0, *(bound for reading in _drawn(effect) for bound in reading.row.ci or ())]
        reaches[axis_key(effect)] = max(reaches.get(axis_key(effect), 0), *map(abs, marks))
    return reaches


def interval_bar(effect: Effect, reach: float) -> Figure | None:
    if effect.row.ci is None:
        return None
    factor = effect.format.factor
    edge = 1.15 * (reach * factor or 1)
    main, *wider = _drawn(effect)
    traces = _bar(main, 0.3 if wider else 0, 1, {"size": 13})
    for reading in wider:
        traces += _bar(reading, -0.65, 0.3, {"size": 10, "symbol": "diamond"})
    return {
        "data": traces,
        "layout": {
            **layout(l=24, r=24, t=2, b=20),
            "barmode": "overlay",
            "xaxis": {**_change_axis(effect), "range": [-edge, edge]},
            "yaxis": {"visible": False, "fixedrange": True, "range": [-1, 1]},
            "shapes": [] if effect.limit is None else _margin(effect.limit * factor, -effect.direction * edge),
        },
    }


def trend(effect: Effect) -> Figure | None:
    """The change up to each day, in its interval. One day makes no trend."""
    if len(effect.trend) < 2:
        return None
    factor, colour, points = effect.format.factor, f"@{effect.change.tone}", effect.trend
    banded = [(point.day.isoformat(), point.ci) for point in points if point.ci]
    outline = [(day, ci[1]) for day, ci in banded] + [(day, ci[0]) for day, ci in reversed(banded)]
    band = {"x": [day for day, _ in outline], "y": [bound * factor for _, bound in outline], "mode": "none"}
    line = {
        "x": [point.day.isoformat() for point in points],
        "y": [point.delta * factor for point in points],
        "text": [f"{effect.format.delta(point.delta)}<br>{effect.format.interval(point.ci)}" for point in points],
        "hovertemplate": "%{x|%-d %b}: %{text}<extra></extra>",
    }
    days_a_tick = (points[-1].day - points[0].day).days // 4 + 1
    dates = {"type": "date", "tickformat": "%-d %b", "tick0": points[0].day.isoformat(), "dtick": days_a_tick * 864e5}
    return {
        "data": [
            {**band, "fill": "toself", "fillcolor": colour, "opacity": 0.2, "hoverinfo": "skip"},
            {**line, "mode": "lines+markers", "line": {"color": colour, "width": 2.5}, "marker": {"size": 5}},
        ],
        "layout": {
            **layout(l=8, r=16, t=8, b=32),
            "hovermode": "closest",
            "xaxis": {**dates, "showgrid": False, "ticklabelstandoff": 8, "fixedrange": True},
            "yaxis": {**_change_axis(effect), "rangemode": "tozero", "automargin": True, "ticklabelstandoff": 6},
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


def _change_axis(effect: Effect) -> dict[str, Any]:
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
