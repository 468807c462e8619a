"""A result in a terminal, from 80 columns up."""

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from analysis.presentation.summary import Comparison, Effect, Status, Summary
from analysis.result import Result

STYLES = {"good": "green", "bad": "red", "warn": "yellow", "muted": ""}


def print_result(result: Result, console: Console) -> None:
    summary = Summary(result)
    console.print(_text(result.experiment, "bold") + _text(f"  {summary.users}", "dim"))
    console.print(_text(", ".join(f"{arm.name} {arm.users} ({arm.share})" for arm in summary.arms), "dim"))
    if summary.data:
        console.print(_text("; ".join(summary.data), "dim"))
    for block in (_verdicts(summary), _health(summary)):
        console.line()
        console.print(block)
    console.line()
    if summary.invalid:
        console.print(_text("The effects cannot be trusted, so they are left out here. --json and --html have them."))
        return
    for comparison in summary.comparisons:
        _print_effects(comparison, result.control, console)
    console.print(_text("Change: absolute (relative), over its 95% interval. pts are percentage points.", "dim"))


def _text(words: str, style: str = "") -> Text:
    """Names come from the user's data: neither Rich's markup nor a terminal's control codes may act."""
    return Text.assemble(("".join(letter if letter.isprintable() else " " for letter in words), style))


def _status(status: Status) -> Text:
    return _text(status.words, STYLES[status.tone])


def _lines(*lines: Text) -> Text:
    return Text("\n").join(line for line in lines if line)


def _labelled(rows: list[tuple[Text, Text]]) -> Table:
    grid = Table.grid(Column(no_wrap=True), Column(overflow="fold"), padding=(0, 2))
    for row in rows:
        grid.add_row(*row)
    return grid


def _verdicts(summary: Summary) -> Table:
    return _labelled(
        [
            (
                _text(each.status.words.upper(), f"bold {STYLES[each.status.tone]}"),
                _text(f"{each.variant}: ", "bold") + _text(each.reason),
            )
            for each in summary.comparisons
        ]
    )


def _health(summary: Summary) -> Table:
    failed = [(_text("Check", "bold yellow"), _text(check.message)) for check in summary.failed_checks]
    passed = [(_text("OK", "green"), _text(check.message, "dim")) for check in summary.passed_checks]
    return _labelled(failed + passed)


def _print_effects(comparison: Comparison, control: str, console: Console) -> None:
    table = Table(box=box.HORIZONTALS, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column("Metric", overflow="fold")
    for heading in (control, comparison.variant, "Change"):
        table.add_column(
            _text(heading), justify="right", overflow="fold", max_width=None if heading == "Change" else 16
        )
    table.add_column("Status", overflow="fold")
    for group in (comparison.featured, comparison.others):
        for effect in group:
            table.add_row(*_cells(effect))
        table.add_section()
    console.print(table)
    for effect in comparison.featured + comparison.others:
        if effect.row.unavailable:
            console.print(_text(f"{effect.metric.label}: {effect.row.unavailable}", "dim"))
    console.line()


def _cells(effect: Effect) -> list[Text]:
    role = "" if effect.row.role == "secondary" else effect.row.role
    change = f"{effect.delta} ({effect.relative})" if effect.relative else effect.delta
    return [
        _lines(_text(effect.metric.label, "bold" if effect.featured else ""), _text(role, "dim")),
        _text(effect.control_value),
        _text(effect.value),
        _lines(_text(change, STYLES[effect.change.tone]), _text(effect.interval, "dim")),
        _lines(*map(_status, effect.statuses)),
    ]
