"""An offline report in a terminal, from 80 columns up. Charts are left to the HTML report."""

from collections.abc import Iterator

from rich.console import Console, Group, RenderableType

from analysis.offline.report import Outcome, Report, Table
from analysis.presentation.effects import Reading, Status
from analysis.presentation.numbers import p_text
from analysis.presentation.terminal import STYLES, _figures, _labelled, _lines, _status, _table, _text

OUTCOMES: dict[Outcome, Status] = {
    "better": Status("BETTER", "good"),
    "worse": Status("WORSE", "bad"),
    "unclear": Status("UNCLEAR", "muted"),
    "unsupported": Status("NO VERDICT", "warn"),
}


def print_report(report: Report, console: Console) -> None:
    console.print(_text(report.title, "bold"))
    for block in _blocks(report):
        console.line()
        console.print(block)


def _blocks(report: Report) -> Iterator[RenderableType]:
    if report.verdicts:
        yield _verdicts(report)
    if report.health:
        yield _checks(report)
    for variant in dict.fromkeys(row.variant for row in report.metrics):
        yield _effects(report, variant)
    if any(row.ci for row in report.metrics):
        yield _text("Change: absolute (relative), over its 95% interval.", "dim")
    if report.facts:
        yield _labelled(
            [(_text(f.label, "bold"), _lines(_text(f.text), _text(f.explanation, "dim"))) for f in report.facts]
        )
    yield from map(_listing, report.tables)


def _verdicts(report: Report) -> RenderableType:
    rows = []
    for name, finding in report.verdicts.items():
        words, tone = OUTCOMES[finding.outcome]
        rows.append((_text(words, f"bold {STYLES[tone]}"), _text(f"{name}: ", "bold") + _text(finding.reason)))
    return _labelled(rows)


def _checks(report: Report) -> RenderableType:
    rows = [(_text("Check", "bold yellow"), _text(check.message)) for check in report.health if not check.passed]
    if passed := dict.fromkeys(check.check.replace("_", " ") for check in report.health if check.passed):
        rows.append((_text("Passed", "green"), _text(", ".join(passed), "dim")))
    return _labelled(rows)


def _effects(report: Report, variant: str) -> RenderableType:
    table, reasons = _table("Metric", report.control or "Baseline", variant, "Change"), []
    withheld = variant in report.verdicts and report.verdicts[variant].outcome == "unsupported"
    for row in (row for row in report.metrics if row.variant == variant):
        reading = Reading(row, report.definitions[row.metric])
        name = _lines(_text(reading.metric.label, "bold"), _text("decides" if row.role == "primary" else "", "dim"))
        p_value = _text("" if row.p_value is None else p_text(row.p_value), "dim")
        table.add_row(
            name, *_figures(reading), _lines(_text("No verdict") if withheld else _status(reading.change), p_value)
        )
        if row.unavailable:
            reasons.append(_text(f"{reading.metric.label}: {row.unavailable}", "dim"))
    return Group(table, *reasons)


def _listing(listing: Table) -> RenderableType:
    table = _table(*listing.columns, status=False)
    for row in listing.rows:
        table.add_row(*map(_text, row))
    return Group(_text(listing.title, "bold"), table, *([_text(listing.note, "dim")] if listing.note else []))
