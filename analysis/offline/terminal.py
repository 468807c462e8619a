"""An offline report in a terminal, from 80 columns up. Charts are left to the HTML report."""

from collections.abc import Iterator

from rich.console import Console, Group, RenderableType

from analysis.offline.report import Outcome, Report, Table
from analysis.presentation.effects import Reading, Status
from analysis.presentation.numbers import p_text
from analysis.presentation.terminal import STYLES, as_text, figures_cell, labelled, new_table, stacked, status_cell

OUTCOMES: dict[Outcome, Status] = {
    "better": Status("BETTER", "good"),
    "worse": Status("WORSE", "bad"),
    "unclear": Status("UNCLEAR", "muted"),
    "unsupported": Status("NO VERDICT", "warn"),
}


def print_report(report: Report, console: Console) -> None:
    console.print(as_text(report.title, "bold"))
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
        yield as_text("Change: absolute (relative), over its 95% interval.", "dim")
    if report.facts:
        yield labelled(
            [(as_text(f.label, "bold"), stacked(as_text(f.text), as_text(f.explanation, "dim"))) for f in report.facts]
        )
    yield from map(_listing, report.tables)


def _verdicts(report: Report) -> RenderableType:
    rows = []
    for name, finding in report.verdicts.items():
        words, tone = OUTCOMES[finding.outcome]
        rows.append((as_text(words, f"bold {STYLES[tone]}"), as_text(f"{name}: ", "bold") + as_text(finding.reason)))
    return labelled(rows)


def _checks(report: Report) -> RenderableType:
    rows = [(as_text("Check", "bold yellow"), as_text(check.message)) for check in report.health if not check.passed]
    if passed := dict.fromkeys(check.check.replace("_", " ") for check in report.health if check.passed):
        rows.append((as_text("Passed", "green"), as_text(", ".join(passed), "dim")))
    return labelled(rows)


def _effects(report: Report, variant: str) -> RenderableType:
    table, reasons = new_table("Metric", report.control or "Baseline", variant, "Change"), []
    withheld = variant in report.verdicts and report.verdicts[variant].outcome == "unsupported"
    for row in (row for row in report.metrics if row.variant == variant):
        reading = Reading(row, report.definitions[row.metric])
        name = stacked(
            as_text(reading.metric.label, "bold"), as_text("decides" if row.role == "primary" else "", "dim")
        )
        p_value = as_text("" if row.p_value is None else p_text(row.p_value), "dim")
        table.add_row(
            name,
            *figures_cell(reading),
            stacked(as_text("No verdict") if withheld else status_cell(reading.change), p_value),
        )
        if row.unavailable:
            reasons.append(as_text(f"{reading.metric.label}: {row.unavailable}", "dim"))
    return Group(table, *reasons)


def _listing(listing: Table) -> RenderableType:
    table = new_table(*listing.columns, status=False)
    for row in listing.rows:
        table.add_row(*map(as_text, row))
    return Group(as_text(listing.title, "bold"), table, *([as_text(listing.note, "dim")] if listing.note else []))
