"""Which queries moved, in words. Free of Django, as the terminal uses it too."""

from dataclasses import dataclass
from typing import NamedTuple

from analysis.presentation import numbers
from analysis.presentation.effects import Reading
from analysis.queries.result import Lists, MovedQuery, QueryGroup, QueryMoves
from analysis.result import Comparison, Result
from assignment.metrics import BUILT_IN, Metric

SEARCHES = {
    "search": "triggered searches",
    "user": "searches from each user’s first triggered one",
    "all": "all searches",
}
SOURCES = {
    "rankings": "Both rankings of one search: the commonest pair among recent searches.",
    "results": "Each arm’s commonest first page among recent searches.",
}


class Place(NamedTuple):
    """A result in one arm's list. `kind` is in, out, up, down or same."""

    document: str
    kind: str = "same"
    words: str = ""


class Side(NamedTuple):
    title: str
    tone: str
    queries: list["Query"]
    unlisted: int


def places(lists: Lists) -> tuple[list[Place], list[Place]]:
    """The control's list with what went out, and the variant's with what came in or moved."""
    before = [Place(doc) if doc in lists.variant else Place(doc, "out", "− out") for doc in lists.control]
    return before, [_arrival(doc, rank, lists.control) for rank, doc in enumerate(lists.variant)]


def _arrival(document: str, rank: int, control: list[str]) -> Place:
    if document not in control:
        return Place(document, "in", "+ in")
    if control[rank : rank + 1] == [document]:
        return Place(document)
    rise = control.index(document) - rank
    return Place(document, "up", f"↑ up {rise}") if rise > 0 else Place(document, "down", f"↓ down {-rise}")


@dataclass(frozen=True)
class Query:
    move: MovedQuery
    metric: Metric

    @property
    def text(self) -> str:
        return self.move.query or "(empty query)"

    @property
    def change(self) -> str:
        return self._format.delta(self.move.delta)

    @property
    def values(self) -> str:
        return f"{self._format.value(self.move.control_value)} → {self._format.value(self.move.value)}"

    @property
    def size(self) -> str:
        return f"{numbers.count(self.move.searches)} searches by {numbers.count(self.move.users)} users"

    @property
    def lists(self) -> tuple[list[Place], list[Place]] | None:
        return places(self.move.lists) if self.move.lists else None

    @property
    def note(self) -> str:
        if not (lists := self.move.lists):
            return "Its results were not logged. Log “results” with each search, or “rankings”, to compare them here."
        same = " They are the same, so the cause may lie elsewhere." if lists.control == lists.variant else ""
        return SOURCES[lists.source] + same

    @property
    def _format(self) -> numbers.Format:
        # One query's rate is too uncertain for decimals.
        if self.metric.unit == "rate":
            return numbers.Format(*numbers.UNITS["rate"], decimals=0 if abs(self.move.delta) >= 0.05 else 1)
        return numbers.format_for(Comparison(control_value=self.move.control_value), self.metric.unit)


@dataclass(frozen=True)
class Moves:
    """One variant's queries and groups."""

    moves: QueryMoves
    metric: Metric

    @property
    def found(self) -> bool:
        return bool(self.moves.gained or self.moves.lost)

    @property
    def measure(self) -> str:
        return f"{self.metric.label} on {SEARCHES[self.moves.scope]}"

    @property
    def finding(self) -> str:
        moves = self.moves
        if not moves.tested:
            return f"No query was typed by {moves.fewest_users} users or more, so none can be compared on its own."
        tested = f"the {numbers.count(moves.tested)} queries tested" if moves.tested > 1 else "the one query tested"
        if not self.found:
            return f"No query moved by more than chance would explain, among {tested}."
        return f"Of {tested}, {moves.gained or 'none'} clearly gained and {moves.lost or 'none'} clearly lost."

    @property
    def sides(self) -> list[Side]:
        moves = self.moves
        sides = (("Gained most", "good", moves.gains, moves.gained), ("Lost most", "bad", moves.losses, moves.lost))
        return [
            Side(title, tone, [Query(move, self.metric) for move in listed], total - len(listed))
            for title, tone, listed, total in sides
        ]

    @property
    def groups(self) -> list[tuple[QueryGroup, str, Reading]]:
        return [(group, _describe(group), Reading(_comparison(group), self.metric)) for group in self.moves.groups]


def moves_of(result: Result, variant: str) -> Moves | None:
    own = (each for each in result.queries if each.variant == variant)
    return next((Moves(each, BUILT_IN[each.metric]) for each in own), None)


def _describe(group: QueryGroup) -> str:
    queries = "1 query" if group.queries == 1 else f"{numbers.count(group.queries)} queries"
    return f"{queries}, {group.share:.0%} of searches"


def _comparison(group: QueryGroup) -> Comparison:
    return Comparison(**{name: getattr(group, name) for name in Comparison.__struct_fields__ if hasattr(group, name)})
