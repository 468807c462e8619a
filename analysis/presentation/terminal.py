"""A result in a terminal, from 80 columns up."""

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from analysis.planning.measured import outlook_so_far
from analysis.planning.outlook_words import OutlookWords
from analysis.presentation.effects import Effect, Reading, Status
from analysis.presentation.preferences import Contest, Duel
from analysis.presentation.summary import Comparison, Split, Summary
from analysis.queries.words import Moves
from analysis.result import Result

STYLES = {"good": "green", "bad": "red", "warn": "yellow", "muted": ""}
RANKS_THAT_FIT = 6


def print_result(result: Result, console: Console) -> None:
    summary = Summary(result)
    console.print(_text(result.experiment, "bold") + _text(f"  {summary.users}", "dim"))
    if not summary.contest:
        console.print(_text(", ".join(f"{arm.name} {arm.users} ({arm.share})" for arm in summary.arms), "dim"))
    if summary.data:
        console.print(_text("; ".join(summary.data), "dim"))
    for block in (_verdicts(summary), _notes(summary), *_breakdown(summary), *_slots(summary.contest)):
        console.line()
        console.print(block)
    console.line()
    if summary.invalid:
        console.print(_text("The effects cannot be trusted, so they are left out here. --json and --html have them."))
        return
    if summary.contest:
        _print_contest(summary.contest, console)
        return
    for comparison in summary.comparisons:
        _print_effects(comparison, result.control, console)
        for split in comparison.differing:
            _print_split(split, result.control, comparison.variant, console)
        if comparison.splits and not comparison.differing:
            attributes = ", ".join(dict.fromkeys(split.segmentation.attribute for split in comparison.splits))
            console.print(_text(f"Segments: no clear difference in effect by {attributes}.", "dim"), end="\n\n")
        if comparison.queries:
            _print_queries(comparison.queries, console)
    legend = "Change: absolute (relative), over its 95% interval. pts are percentage points."
    console.print(_lines(*(_text(note, "dim") for note in (legend, summary.method.approximate, summary.method.caps))))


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


def _notes(summary: Summary) -> Table:
    rows = [(_text("Check", "bold yellow"), _text(check.message)) for check in summary.warnings]
    if passed := ", ".join(check.check.replace("_", " ") for check in summary.passed_checks):
        rows.append((_text("Passed", "green"), _text(passed, "dim")))
    method = summary.method
    scope = f"{method.measured} {summary.result.monitoring.fallback or ''}".strip()
    notes = {} if summary.invalid else {"Scope": scope, "Saving": method.savings, "Looks": method.progress}
    return _labelled(rows + [(_text(label, "bold"), _text(words)) for label, words in notes.items() if words])


def _table(first: str, *figures: str, status: bool = True) -> Table:
    table = Table(box=box.HORIZONTALS, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column(_text(first), overflow="fold")
    for heading in figures:
        table.add_column(
            _text(heading), justify="right", overflow="fold", max_width=None if heading == "Change" else 16
        )
    if status:
        table.add_column("Status", overflow="fold")
    return table


def _breakdown(summary: Summary) -> list[Table]:
    tables = []
    for title, slices in summary.breakdown:
        tables.append(table := _table(title, *summary.result.users))
        for piece in slices:
            table.add_row(_text(piece.label), *map(_text, piece.users), _text("Uneven" if piece.uneven else "", "red"))
    return tables


def _print_effects(comparison: Comparison, control: str, console: Console) -> None:
    table = _table("Metric", control, comparison.variant, "Change")
    for effect in comparison.featured:
        table.add_row(_name(effect), *_figures(effect), _lines(*map(_status, effect.statuses)))
        for scope, reading in effect.wider:
            if effect.row.role == "primary" or reading.row is effect.row.user_scope:
                table.add_row(_text(f" {scope}", "dim"), "", "", _change(reading))
    table.add_section()
    if comparison.others:
        table.add_row(_text("Exploratory", "italic"))
    for effect in comparison.others:
        table.add_row(_name(effect), *_figures(effect), _status(effect.change))
    console.print(table)
    for effect in comparison.featured + comparison.others:
        if effect.missing:
            console.print(_text(f"{effect.metric.label}: {effect.missing}", "dim"))
    console.line()


def _print_split(split: Split, control: str, variant: str, console: Console) -> None:
    console.print(_text(f"{split.title}: the effect differs (exploratory)", "bold"))
    table = _table("Segment", "Users", control, variant, "Change")
    for segment, users, reading in split.rows:
        table.add_row(_text(segment), users, *_figures(reading), _status(reading.change))
    console.print(table)
    console.line()


def _print_queries(queries: Moves, console: Console) -> None:
    console.print(_text("Queries (exploratory): ", "bold") + _text(f"{queries.finding} {queries.measure}."))
    rows = [
        (_text(side.title, STYLES[side.tone]), _text("; ".join(f"{q.text} ({q.change})" for q in side.queries)))
        for side in queries.sides
        if side.queries
    ]
    groups = (f"{group.group} {row.delta} ({row.change.words.lower()})" for group, _, row in queries.groups if group.ci)
    if by_group := "; ".join(groups):
        rows.append((_text("Groups"), _text(by_group)))
    console.print(_labelled(rows), "")


def _name(effect: Effect) -> Text:
    role = "" if effect.row.role == "secondary" else effect.row.role
    notes = ", ".join(filter(None, [role, effect.margin and f"margin {effect.margin}", effect.own_scope]))
    return _lines(_text(effect.metric.label, "bold" if effect.featured else ""), _text(notes, "dim"))


def _figures(reading: Reading) -> list[Text]:
    return [_text(reading.control_value), _text(reading.value), _change(reading)]


def _change(reading: Reading) -> Text:
    change = f"{reading.delta} ({reading.relative})" if reading.relative else reading.delta
    return _lines(_text(change, STYLES[reading.change.tone]), _text(reading.interval, "dim"))


def _slots(contest: Contest | None) -> list[Table]:
    if not (contest and contest.slots):
        return []
    table = _table("Slots at rank", *map(str, contest.ranks[:RANKS_THAT_FIT]), "In all", status=False)
    for ranker, by_rank, total in contest.slots:
        table.add_row(_text(ranker), *by_rank[:RANKS_THAT_FIT], total)
    return [table]


def _print_contest(contest: Contest, console: Console) -> None:
    if contest.matrix:
        table = _table("Row's lead over", *contest.rankers, status=False)
        for ranker, leads in contest.matrix:
            table.add_row(_text(ranker), *(_corrected(lead) if lead else "" for lead in leads))
        console.print(table, _text("Better and Worse allow for the number of pairs.", "dim"), "")
    for duel in contest.duels:
        _print_duel(duel, console)
    notes = [(_text("Cannot tell" if not n else "", "bold"), _text(limit)) for n, limit in enumerate(contest.limits)]
    if outlook := outlook_so_far(contest.result, None):
        words = OutlookWords(outlook)
        console.print(_text(words.goal), needs_table(words), _text(" ".join([words.assumption, *words.notes]), "dim"))
        console.line()
    console.print(_labelled(notes))


def needs_table(words: OutlookWords) -> Table:
    table = _table("Design", *words.columns, status=False)
    for design, figures in words.rows:
        table.add_row(design, *figures)
    return table


def _corrected(lead: Effect) -> Text:
    return _lines(_text(lead.delta), _status(lead.change) if lead.row.significant else Text())


def _print_duel(duel: Duel, console: Console) -> None:
    left, right, effect = duel.left, duel.right, duel.effect
    table = _table("", left.ranker, right.ranker, "Lead")
    table.add_row("Credit", *duel.shares, _change(effect), _status(duel.status))
    console.print(table)
    statistics = "; ".join(f"{term}: {value}" for term, value in duel.statistics)
    console.print(_lines(_text(effect.missing), _text(f"{statistics}."), _text(duel.explanation, "dim")))
    for side in duel.query_sides:
        if side.queries:
            won = "; ".join(f"{row.query} ({row.wins_a:,} to {row.wins_b:,})" for row in side.queries)
            console.print(_text(f"{side.ranker} wins most on (exploratory): ", "bold") + _text(won))
    console.line()
