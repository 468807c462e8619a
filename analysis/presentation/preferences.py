"""An interleaving result in words. Which ranker is preferred is read from the result, never worked out again."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from analysis.interleaving.result import Interval, Merging, Preference, QueryWins
from analysis.presentation import numbers
from analysis.presentation.effects import Effect, Status
from analysis.result import MetricRow, Result, TrendPoint
from assignment.metrics import Metric

LEAD = Metric("lead", "Lead in credit", "", "higher", "rate", "", "")
LIMITS = (
    "How much a metric will move: a lead in credit is not a change in clicks or sales.",
    "What happens in the long run, or with a whole page from one ranker: everyone saw a mix.",
    "Anything but the order of results, such as speed or layout. No guardrail was tested.",
)
SHOWN_RANKS = 10
SHOWN_QUERIES = 5


class Side(NamedTuple):
    ranker: str
    wins: int
    # With the ranker's own wins as `wins_a`.
    queries: list[QueryWins]


class Slots(NamedTuple):
    ranker: str
    by_rank: list[str]
    total: str


@dataclass(frozen=True)
class Duel:
    """Two rankers, turned so that the one listed first is on the left and a positive lead is the other's."""

    preference: Preference
    a_is_left: bool

    @cached_property
    def _sides(self) -> list[Side]:
        own = self.preference
        turned = [QueryWins(row.query, row.users, row.wins_b, row.wins_a, row.significant) for row in own.queries]
        sides = [Side(own.a, own.wins_a, _most_won(own.queries)), Side(own.b, own.wins_b, _most_won(turned))]
        return sides if self.a_is_left else sides[::-1]

    @property
    def left(self) -> Side:
        return self._sides[0]

    @property
    def right(self) -> Side:
        return self._sides[1]

    @property
    def query_sides(self) -> list[Side]:
        return self._sides if self.left.queries or self.right.queries else []

    @cached_property
    def effect(self) -> Effect:
        """The right ranker's lead, with the two shares of the credit as the values that it lies between."""
        return _lead(self.preference, -1 if self.a_is_left else 1)

    @property
    def shares(self) -> list[str]:
        both = (self.effect.row.control_value, self.effect.row.value)
        return [numbers.MISSING if share is None else numbers.share(share) for share in both]

    @property
    def status(self) -> Status:
        if self.preference.preferred is not None:
            return Status(f"{self.preference.preferred} preferred", self.effect.change.tone)
        change = self.effect.change
        return Status("No clear preference", "muted") if change.words == "No clear change" else change

    @property
    def statistics(self) -> list[tuple[str, str]]:
        own, effective = self.preference, self.preference.effective_impressions
        delta = own.delta_ab and (-own.delta_ab if self.a_is_left else own.delta_ab)
        found = [
            *((f"{side.ranker} won", numbers.count(side.wins)) for side in self._sides),
            ("Ties", numbers.count(own.ties)),
            (f"Δ_AB for {self.right.ranker}", "" if delta is None else numbers.Format(1, "", "", 3).delta(delta)),
            ("Sign test", "" if own.sign_test_p is None else numbers.p_text(own.sign_test_p)),
            ("Impressions", numbers.count(own.impressions)),
            ("Effective impressions", "" if effective is None else numbers.count(effective)),
        ]
        return [(term, value) for term, value in found if value]

    @property
    def explanation(self) -> str:
        own = self.preference
        won = "An impression is one search, won by the ranker whose results did better in it."
        if own.delta_ab is None:
            return f"{won} The verdict goes by the credit, not by these counts."
        worth = own.effective_impressions and (
            f": these {numbers.count(own.impressions)} are worth {numbers.count(own.effective_impressions)} "
            "independent ones"
        )
        return (
            f"{won} Δ_AB is the share of wins above one half, with ties shared. The sign test can be too sure, as one "
            f"person's searches are alike{worth or ''}. The verdict allows for that."
        )


@dataclass(frozen=True)
class Contest:
    result: Result
    merging: Merging

    @cached_property
    def rankers(self) -> list[str]:
        named = (name for pair in self.result.interleaving for name in (pair.a, pair.b))
        return list(dict.fromkeys([self.result.control, *self.result.verdicts, *named]))

    @cached_property
    def duels(self) -> list[Duel]:
        place = self.rankers.index
        pairs = sorted(self.result.interleaving, key=lambda pair: sorted((place(pair.a), place(pair.b))))
        return [Duel(pair, place(pair.a) < place(pair.b)) for pair in pairs]

    @property
    def matrix(self) -> list[tuple[str, list[Effect | None]]]:
        """Each row's lead over each column. Two rankers need none."""
        leads = {(pair.a, pair.b): _lead(pair, 1) for pair in self.result.interleaving}
        leads |= {(pair.b, pair.a): _lead(pair, -1) for pair in self.result.interleaving}
        rankers = self.rankers if len(self.rankers) > 2 else []
        return [(row, [leads.get((row, column)) for column in rankers]) for row in rankers]

    @property
    def winners(self) -> list[str]:
        """The challengers that beat the incumbent, and that no other ranker beat."""
        beaten = {pair.b if pair.preferred == pair.a else pair.a for pair in self.result.interleaving if pair.preferred}
        won = (ranker for ranker, verdict in self.result.verdicts.items() if verdict.decision == "ship")
        return [ranker for ranker in won if ranker not in beaten]

    @property
    def ranks(self) -> range:
        return range(1, min(max(map(len, self.merging.slots.values()), default=0), SHOWN_RANKS) + 1)

    @property
    def slots(self) -> list[Slots]:
        """Each ranker's share of the owned slots."""
        owned = self.merging.slots
        at = {ranker: dict(enumerate(counts, 1)) for ranker, counts in owned.items()}
        totals = {rank: sum(own.get(rank, 0) for own in at.values()) for rank in self.ranks}
        shares = {
            ranker: [numbers.share(own.get(rank, 0) / all) if all else numbers.MISSING for rank, all in totals.items()]
            for ranker, own in at.items()
        }
        return [
            Slots(ranker, shares[ranker], numbers.count(sum(owned[ranker]))) for ranker in owned if any(totals.values())
        ]

    @property
    def limits(self) -> tuple[str, ...]:
        return LIMITS


def _most_won(queries: list[QueryWins]) -> list[QueryWins]:
    won = (row for row in queries if row.wins_a > row.wins_b)
    return sorted(won, key=lambda row: (not row.significant, row.wins_b - row.wins_a))[:SHOWN_QUERIES]


def _lead(preference: Preference, sign: int) -> Effect:
    """`a`'s lead or, with a sign of -1, `b`'s."""
    lead = None if preference.credit is None else sign * preference.credit
    other, own = (None, None) if lead is None else _shares(lead)
    row = MetricRow(
        metric=LEAD.key,
        variant="",
        scope="all",
        role="primary",
        control_value=other,
        value=own,
        delta=lead,
        ci=_signed(preference.ci, sign),
        significant=preference.preferred is not None,
        unavailable=preference.unavailable,
    )
    trend = [
        TrendPoint(LEAD.key, "", point.day, *_shares(sign * point.credit), sign * point.credit, _signed(point.ci, sign))
        for point in preference.trend
    ]
    return Effect(row, LEAD, trend)


def _shares(lead: float) -> tuple[float, float]:
    return (1 - lead) / 2, (1 + lead) / 2


def _signed(ci: Interval | None, sign: int) -> Interval | None:
    return (-ci[1], -ci[0]) if ci and sign < 0 else ci
