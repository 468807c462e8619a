"""A span of the report, as cards and Plotly figures."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from analysis.data_health.report import Baseline, Span
from analysis.data_health.wording import METRIC_ADVICE, SHARES, Share
from analysis.presentation.figures import Figure, layout
from analysis.presentation.numbers import MISSING, UNITS, Format, count, share
from assignment.metrics import BUILT_IN, Metric, Unit

DECIMALS: dict[Unit, int] = {"rate": 1, "seconds": 1, "milliseconds": 0, "number": 2}
DATES = {"day": "%-d %b %Y", "week": "Week of %-d %b %Y", "month": "%b %Y"}
TICKS = {"day": "%-d %b", "week": "%-d %b %y", "month": "%b %Y"}
# Patterns tell the types apart where colours cannot.
PATTERNS = ("", "/", ".", "\\", "x", "-")


@dataclass(frozen=True)
class Card:
    label: str
    value: str
    meaning: str
    advice: str
    figure: Figure | None
    detail: str = ""
    high: bool = False


def span_context(span: Span) -> dict[str, Any]:
    return {
        "span": span,
        "events": span.total("events"),
        "volume": _volume(span),
        "unlisted": span.type_count - len(span.types),
        "shares": [_share_card(span, each) for each in SHARES],
        "baselines": [_metric_card(span, BUILT_IN[key], baseline) for key, baseline in span.baselines.items()],
    }


def _share_card(span: Span, about: Share) -> Card:
    part, whole = span.total(about.part), span.total(about.whole)
    if not whole:
        return Card(about.label, MISSING, about.meaning, about.advice, None, f"no {about.things}")
    pairs = zip(span.counts[about.part], span.counts[about.whole], strict=True)
    figure = _line(span, [top / bottom if bottom else None for top, bottom in pairs], "rate")
    detail = f"{count(part)} of {count(whole)} {about.things}"
    high = about.high is not None and part / whole > about.high
    return Card(about.label, share(part / whole), about.meaning, about.advice, figure, detail, high)


def _metric_card(span: Span, metric: Metric, baseline: Baseline) -> Card:
    value, figure = _format(metric.unit).value(baseline.overall), _line(span, baseline.values, metric.unit)
    detail = "nothing to count" if baseline.overall is None else "over the whole period"
    return Card(metric.label, value, metric.description, METRIC_ADVICE[metric.key], figure, detail)


def _format(unit: Unit) -> Format:
    return Format(*UNITS[unit], DECIMALS[unit])


def _line(span: Span, values: Sequence[float | None], unit: Unit) -> Figure | None:
    """One value makes no trend."""
    if sum(value is not None for value in values) < 2:
        return None
    written = _format(unit)
    line = {
        "x": span.periods,
        "y": [None if value is None else value * written.factor for value in values],
        "hovertemplate": _hover(span, f"%{{y:,.{written.decimals}f}}{written.value_suffix}"),
        "mode": "lines+markers",
        "line": {"color": "@series0", "width": 2},
        "marker": {"size": 3.5},
    }
    axis = {"ticksuffix": written.value_suffix, "nticks": 4, "rangemode": "nonnegative"}
    return {"data": [line], "layout": _layout(span, axis, ticks=3)}


def _volume(span: Span) -> Figure:
    drawn = list(span.volume.values())
    rest = [events - sum(parts) for events, *parts in zip(span.counts["events"], *drawn, strict=True)]
    bars = [
        {
            "type": "bar",
            "x": span.periods,
            "y": series,
            "marker": {
                "color": f"@series{place}",
                "pattern": {"shape": PATTERNS[place], "fillmode": "overlay", "fgcolor": "@paper", "size": 6},
            },
            "hovertemplate": _hover(span, "%{y:,}"),
        }
        for place, series in enumerate([*drawn, rest] if any(rest) else drawn)
    ]
    return {"data": bars, "layout": _layout(span, {"nticks": 6}, ticks=4) | {"barmode": "stack", "bargap": 0.15}}


def _hover(span: Span, value: str) -> str:
    return f"%{{x|{DATES[span.grain]}}}: {value}<extra></extra>"


def _layout(span: Span, y_axis: dict[str, Any], ticks: int) -> dict[str, Any]:
    step = len(span.periods) // ticks + 1
    dates = {"type": "date", "tickformat": TICKS[span.grain], "tickangle": 0}
    shared = {"fixedrange": True, "automargin": True, "ticklabelstandoff": 4, "tickfont": {"size": 11}}
    return {
        **layout(l=4, r=8, t=8, b=24),
        "hovermode": "closest",
        "xaxis": {**shared, **dates, "tickvals": span.periods[step // 2 :: step], "showgrid": False},
        "yaxis": {**shared, **y_axis, "gridcolor": "@grid", "zerolinecolor": "@grid"},
    }
