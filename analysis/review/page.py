"""A review laid out for its page."""

from typing import Any, NamedTuple

from analysis.models import WeeklyReview
from analysis.presentation.effects import Status
from analysis.presentation.numbers import count, counted
from analysis.review.headline import Delta, Outcome
from analysis.review.shapes import Choice, Entry, Review, Section

# No meeting gets further into one section. The rest are named, and drawn in full on request.
CARDS_A_SECTION = 15
# Of a bar's width, in percent, on each side of zero.
REACH = 46
LABELS = {
    "interleaving": "Interleaving",
    "holdout": "Holdout",
    "draft": "Draft",
    "paused": "Paused",
    "stopped": "Stopped",
    "rolled_out": "Rolled out",
}


class Bar(NamedTuple):
    """Positions in percent of the width, with zero in the middle."""

    delta: Delta
    low: str = ""
    high: str = ""
    point: str = ""


class Card(NamedTuple):
    entry: Entry
    outcomes: list[tuple[Outcome, list[Bar]]]
    warnings: list[str]

    @property
    def labels(self) -> list[str]:
        return [LABELS[name] for name in (self.entry.kind, self.entry.state) if name in LABELS]

    @property
    def facts(self) -> list[str]:
        facts, headline = [self.entry.owner], self.entry.headline
        if headline and headline.users:
            planned = f"{count(headline.users)} of {count(headline.planned_users or 0)} users"
            facts.append(f"day {headline.day}" if headline.day else None)
            facts.append(planned if headline.planned_users else counted(headline.users, "user{s}"))
        return [fact for fact in facts if fact]

    @property
    def still_running(self) -> bool:
        decision = self.entry.decision
        return bool(decision and decision.choice != Choice.KEEP_RUNNING and self.entry.state == "running")


class Part(NamedTuple):
    section: Section
    cards: list[Card]
    rest: list[tuple[str, Status]]


def review_context(review: Review, whole: bool) -> dict[str, Any]:
    weeks = list(WeeklyReview.objects.values_list("week", flat=True))
    return {
        "review": review,
        "parts": [
            _part(section, len(section.experiments) if whole else CARDS_A_SECTION) for section in review.sections
        ],
        "is_empty": not review.entries,
        "weeks": weeks,
        "earlier": max((week for week in weeks if week < review.week), default=None),
        "later": min((week for week in weeks if week > review.week), default=None),
    }


def _part(section: Section, cards: int) -> Part:
    rest = [(entry.key, _brief(entry)) for entry in section.experiments[cards:]]
    return Part(section, [_card(entry) for entry in section.experiments[:cards]], rest)


def _brief(entry: Entry) -> Status:
    if entry.problems:
        return Status("Needs fixing", "bad")
    if entry.decision:
        return Status(f"Decided: {entry.decision.words}", "muted")
    return entry.headline.status if entry.headline else Status(LABELS.get(entry.state, "No results yet"), "muted")


def _card(entry: Entry) -> Card:
    headline = entry.headline
    if not headline or not (headline.users or headline.verdict == "invalid"):
        return Card(entry, [], [])
    deltas = [delta for outcome in headline.outcomes for delta in outcome.deltas]
    said = " ".join([*entry.problems, *(outcome.reason for outcome in headline.outcomes)])
    # A fault is the same for every variant, so it is said once.
    outcomes = headline.outcomes[:1] if headline.verdict == "invalid" else headline.outcomes
    return Card(
        entry,
        [(outcome, [_bar(delta, deltas) for delta in outcome.deltas]) for outcome in outcomes],
        [check.message for check in headline.failed_checks if check.message.split(": ", 1)[-1] not in said],
    )


def _bar(delta: Delta, others: list[Delta]) -> Bar:
    """An experiment's rates share one scale. A metric in another unit has its own."""
    if delta.delta is None or delta.ci is None:
        return Bar(delta)
    widest = max(abs(end) for other in others if other.ci and _unit(other) == _unit(delta) for end in other.ci) or 1
    return Bar(delta, *(f"{50 + REACH * value / widest:.1f}%" for value in (*delta.ci, delta.delta)))


def _unit(delta: Delta) -> str:
    return "rate" if delta.text.endswith(" pts") else delta.metric
