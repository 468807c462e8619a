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
    console.print(as_text(result.experiment, "bold") + as_text(f"  {summary.users}", "dim"))
    if not summary.contest:
        console.print(as_text(", ".join(f"{arm.name} {arm.users} ({arm.share})" for arm in summary.arms), "dim"))
    if summary.data:
        console.print(as_text("; ".join(summary.data), "dim"))
    for block in (_verdicts(summary), _notes(summary), *_breakdown(summary), *_slots(summary.contest)):
        console.line()
        console.print(block)
    console.line()
    if summary.invalid:
        console.print(as_text("The effects cannot be trusted, so they are left out here. --json and --html have them."))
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
            console.print(as_text(f"Segments: no clear difference in effect by {attributes}.", "dim"), end="\n\n")
        if comparison.queries:
            _print_queries(comparison.queries, console)
    legend = "Change: absolute (relative), over its 95% interval. pts are percentage points."
    console.print(
        stacked(*(as_text(note, "dim") for note in (legend, summary.method.approximate, summary.method.caps)))
    )


def as_text(words: str, style: str = "") -> Text:
    """Names come from the user's data: neither Rich's markup nor a terminal's control codes may act."""
    return Text.assemble(("".join(letter if letter.isprintable() else " " for letter in words), style))


def status_cell(status: Status) -> Text:
    return as_text(status.words, STYLES[status.tone])


def stacked(*lines: Text) -> Text:
    return Text("\n").join(line for line in lines if line)


def labelled(rows: list[tuple[Text, Text]]) -> Table:
    grid = Table.grid(Column(no_wrap=True), Column(overflow="fold"), padding=(0, 2))
    for row in rows:
        grid.add_row(*row)
    return grid


def _verdicts(summary: Summary) -> Table:
    return labelled(
        [
            (
                as_text(each.status.words.upper(), f"bold {STYLES[each.status.tone]}"),
                as_text(f"{each.variant}: ", "bold") + as_text(each.reason),
            )
            for each in summary.comparisons
        ]
    )


def _notes(summary: Summary) -> Table:
    rows = [(as_text("Check", "bold yellow"), as_text(check.message)) for check in summary.warnings]
    if passed := ", ".join(check.check.replace("_", " ") for check in summary.passed_checks):
        rows.append((as_text("Passed", "green"), as_text(passed, "dim")))
    method = summary.method
    scope = f"{method.measured} {summary.result.monitoring.fallback or ''}".strip()
    notes = {} if summary.invalid else {"Scope": scope, "Saving": method.savings, "Looks": method.progress}
    return labelled(rows + [(as_text(label, "bold"), as_text(words)) for label, words in notes.items() if words])


def new_table(first: str, *figures: str, status: bool = True) -> Table:
    table = Table(box=box.HORIZONTALS, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column(as_text(first), overflow="fold")
    for heading in figures:
        table.add_column(
            as_text(heading), justify="right", overflow="fold", max_width=None if heading == "Change" else 16
        )
    if status:
        table.add_column("Status", overflow="fold")
    return table


def _breakdown(summary: Summary) -> list[Table]:
    tables = []
    for title, slices in summary.breakdown:
        tables.append(table := new_table(title, *summary.result.users))
        for piece in slices:
            table.add_row(
                as_text(piece.label), *map(as_text, piece.users), as_text("Uneven" if piece.uneven else "", "red")
            )
    return tables


def _print_effects(comparison: Comparison, control: str, console: Console) -> None:
    table = new_table("Metric", control, comparison.variant, "Change")
    for effect in comparison.featured:
        table.add_row(_name(effect), *figures_cell(effect), stacked(*map(status_cell, effect.statuses)))
        for scope, reading in effect.wider:
            if effect.row.role == "primary" or reading.row is effect.row.user_scope:
                table.add_row(as_text(f" {scope}", "dim"), "", "", _change(reading))
    table.add_section()
    if comparison.others:
        table.add_row(as_text("Exploratory", "italic"))
    for effect in comparison.others:
        table.add_row(_name(effect), *figures_cell(effect), status_cell(effect.change))
    console.print(table)
    for effect in comparison.featured + comparison.others:
        if effect.missing:
            console.print(as_text(f"{effect.metric.label}: {effect.missing}", "dim"))
    console.line()


def _print_split(split: Split, control: str, variant: str, console: Console) -> None:
    console.print(as_text(f"{split.title}: the effect differs (exploratory)", "bold"))
    table = new_table("Segment", "Users", control, variant, "Change")
    for segment, users, reading in split.rows:
        table.add_row(as_text(segment), users, *figures_cell(reading), status_cell(reading.change))
    console.print(table)
    console.line()


def _print_queries(queries: Moves, console: Console) -> None:
    console.print(as_text("Queries (exploratory): ", "bold") + as_text(f"{queries.finding} {queries.measure}."))
    rows = [
        (as_text(side.title, STYLES[side.tone]), as_text("; ".join(f"{q.text} ({q.change})" for q in side.queries)))
        for side in queries.sides
        if side.queries
    ]
    groups = (f"{group.group} {row.delta} ({row.change.words.lower()})" for group, _, row in queries.groups if group.ci)
    if by_group := "; ".join(groups):
        rows.append((as_text("Groups"), as_text(by_group)))
    console.print(labelled(rows), "")


def _name(effect: Effect) -> Text:
    role = "" if effect.row.role == "secondary" else effect.row.role
    notes = ", ".join(filter(None, [role, effect.margin and f"margin {effect.margin}", effect.own_scope]))
    return stacked(as_text(effect.metric.label, "bold" if effect.featured else ""), as_text(notes, "dim"))


def figures_cell(reading: Reading) -> list[Text]:
    return [as_text(reading.control_value), as_text(reading.value), _change(reading)]


def _change(reading: Reading) -> Text:
    change = f"{reading.delta} ({reading.relative})" if reading.relative else reading.delta
    return stacked(as_text(change, STYLES[reading.change.tone]), as_text(reading.interval, "dim"))


def _slots(contest: Contest | None) -> list[Table]:
    if not (contest and contest.slots):
        return []
    table = new_table("Slots at rank", *map(str, contest.ranks[:RANKS_THAT_FIT]), "In all", status=False)
    for ranker, by_rank, total in contest.slots:
        table.add_row(as_text(ranker), *by_rank[:RANKS_THAT_FIT], total)
    return [table]


def _print_contest(contest: Contest, console: Console) -> None:
    if contest.matrix:
        table = new_table("Row's lead over", *contest.rankers, status=False)
        for ranker, leads in contest.matrix:
            table.add_row(as_text(ranker), *(_corrected(lead) if lead else "" for lead in leads))
        console.print(table, as_text("Better and Worse allow for the number of pairs.", "dim"), "")
    for duel in contest.duels:
        _print_duel(duel, console)
    notes = [
        (as_text("Cannot tell" if not n else "", "bold"), as_text(limit)) for n, limit in enumerate(contest.limits)
    ]
    if outlook := outlook_so_far(contest.result, None):
        words = OutlookWords(outlook)
        console.print(
            as_text(words.goal), needs_table(words), as_text(" ".join([words.assumption, *words.notes]), "dim")
        )
        console.line()
    console.print(labelled(notes))


def needs_table(words: OutlookWords) -> Table:
    table = new_table("Design", *words.columns, status=False)
    for design, figures in words.rows:
        table.add_row(design, *figures)
    return table


def _corrected(lead: Effect) -> Text:
    return stacked(as_text(lead.delta), status_cell(lead.change) if lead.row.significant else Text())


def _print_duel(duel: Duel, console: Console) -> None:
    left, right, effect = duel.left, duel.right, duel.effect
    table = new_table("", left.ranker, right.ranker, "Lead")
    table.add_row("Credit", *duel.shares, _change(effect), status_cell(duel.status))
    console.print(table)
    statistics = "; ".join(f"{term}: {value}" for term, value in duel.statistics)
    console.print(stacked(as_text(effect.missing), as_text(f"{statistics}."), as_text(duel.explanation, "dim")))
    for side in duel.query_sides:
        if side.queries:
            won = "; ".join(f"{row.query} ({row.wins_a:,} to {row.wins_b:,})" for row in side.queries)
            console.print(as_text(f"{side.ranker} wins most on (exploratory): ", "bold") + as_text(won))
    console.line()
