"""A report in the shape that the result templates read, on its page and as one HTML file."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from analysis.offline.report import Chart, Outcome, Report, Table
from analysis.presentation import figures
from analysis.presentation.effects import Effect, Status
from analysis.presentation.figures import Figure
from analysis.presentation.page import MOST_UNFOLDED
from analysis.presentation.report import render_alone
from analysis.result import Check

OUTCOMES: dict[Outcome, Status] = {
    "better": Status("Better", "good"),
    "worse": Status("Worse", "bad"),
    "unclear": Status("No clear difference", "muted"),
    "unsupported": Status("Cannot say", "warn"),
}
# A series' colour and its line's dashes. ladder.css draws the same in the key.
PENS = (("@accent", "solid"), ("@muted", "dash"), ("@good", "dot"), ("@bad", "dashdot"))
MOST_TICKS = 20


class Candidate(NamedTuple):
    variant: str
    status: Status
    reason: str


class Section(NamedTuple):
    variant: str
    bars: list[tuple[Effect, Figure | None]]
    unsupported: bool


@dataclass(frozen=True)
class Summary:
    report: Report

    @property
    def comparisons(self) -> list[Candidate]:
        return [Candidate(name, OUTCOMES[found.outcome], found.reason) for name, found in self.report.verdicts.items()]

    @property
    def failed_checks(self) -> list[Check]:
        return [check for check in self.report.health if not check.passed]

    @property
    def passed_checks(self) -> list[Check]:
        return [check for check in self.report.health if check.passed]

    @property
    def warnings(self) -> list[Check]:
        reasons = " ".join(found.reason for found in self.report.verdicts.values())
        return [check for check in self.failed_checks if check.message not in reasons]


def render(report: Report) -> str:
    return render_alone("analysis/offline/alone.html", report_context(report), "analysis/static/analysis/ladder.css")


def report_context(report: Report) -> dict[str, Any]:
    return {
        "result": report,
        "summary": Summary(report),
        "sections": _sections(report),
        "unfolded": len(report.verdicts) <= MOST_UNFOLDED,
        "charts": [(chart, _figure(chart), _numbers(chart)) for chart in report.charts],
    }


def effects_of(report: Report) -> list[Effect]:
    return [Effect(row, report.definitions[row.metric], [], row.scope) for row in report.metrics]


def _sections(report: Report) -> list[Section]:
    effects = effects_of(report)
    reaches = figures.axis_reaches(effects)
    bars = [(effect, figures.interval_bar(effect, reaches[figures.axis_key(effect)])) for effect in effects]
    unsupported = {name for name, found in report.verdicts.items() if found.outcome == "unsupported"}
    return [
        Section(name, [bar for bar in bars if bar[0].row.variant == name], name in unsupported)
        for name in dict.fromkeys(row.variant for row in report.metrics)
    ]


def _figure(chart: Chart) -> Figure:
    traces = [_trace(chart, values, *PENS[at % len(PENS)]) for at, values in enumerate(chart.series.values())]
    ranks = len(chart.x) <= MOST_TICKS and all(x == int(x) for x in chart.x)
    axis = {"automargin": True, "fixedrange": True, "gridcolor": "@grid", "zerolinecolor": "@grid"}
    return {
        "data": traces,
        "layout": {
            **figures.layout(l=8, r=8, t=8, b=28),
            "hovermode": "closest",
            "xaxis": {**axis, "showgrid": False, "zeroline": False, **({"tickvals": chart.x} if ranks else {})},
            "yaxis": {**axis, "rangemode": "tozero", "ticklabelstandoff": 6},
        },
    }


def _trace(chart: Chart, values: list[float | None], colour: str, dash: str) -> Figure:
    points = {"x": chart.x, "y": values, "hovertemplate": "%{x}: %{y:.3~r}<extra></extra>"}
    if chart.bars:
        return {**points, "type": "bar", "marker": {"color": colour, "opacity": 0.7}}
    return {**points, "mode": "lines+markers", "line": {"color": colour, "dash": dash, "width": 2.5}}


def _numbers(chart: Chart) -> Table:
    lines = zip(chart.x, *chart.series.values(), strict=True)
    rows = [["–" if value is None else f"{round(value, 3):,.12g}" for value in line] for line in lines]
    return Table(chart.title, [chart.x_label, *chart.series], rows)
