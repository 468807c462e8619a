"""The evidence of a simulated interleaving experiment between two rankers, without the SQL."""

from datetime import timedelta

import numpy as np

from analysis.evidence import Observed
from analysis.interleaving.evidence import ALL_SLOTS, FIRST_PICKS, Duel, MergeEvidence, Slots, user_moments
from analysis.stats.moments import Moments
from calibration.credit import Merged
from tiebreak.simulator.behaviour import PAGE_SIZE
from tiebreak.simulator.interleaved import NO_OWNER, Interleaved
from tiebreak.simulator.users import DAY_MS

_RANKS = np.arange(1, PAGE_SIZE + 1)
_PLACES = [*_RANKS.tolist(), FIRST_PICKS, ALL_SLOTS]
# What is kept for each ranker: its credit, its wins, and then its slots in each of the places.
_CREDIT, _WINS, _SLOTS = 0, 1, slice(2, None)


class Duellists:
    """Each user's totals at the end of each day. User `size + n` is user n's mirror image, with the rankers swapped."""

    def __init__(self, played: Interleaved) -> None:
        self.contest, self._visits, hits = played.contest, played.pages.visits, played.pages.clicks.satisfied
        self.size = self.contest.scenario.users
        sides = self._so_far(_by_ranker(played, hits))
        self._sides = np.concatenate([sides, sides[:, :, ::-1]], axis=1)
        self._searches = self._so_far(np.column_stack([np.ones(len(hits)), hits.any(axis=1)]))

    def gather(self, users: np.ndarray, days: int, live: bool = False) -> MergeEvidence:
        """It leaves out the trend and the queries, on which no verdict depends."""
        users = users[self._searches[days - 1, users % self.size, 0] > 0]
        impressions, clicked = self._searches[days - 1, users % self.size].T
        a, b = self._sides[days - 1, users].transpose(1, 2, 0)
        sums = {"credit": a[_CREDIT] - b[_CREDIT], "total": a[_CREDIT] + b[_CREDIT], "wins_a": a[_WINS]}
        moments = user_moments(sums | {"wins_b": b[_WINS], "impressions": impressions, "clicked": clicked})
        counts = (part.sum(axis=1).astype(int).tolist() for part in (a[_SLOTS], b[_SLOTS], (a - b)[_SLOTS] ** 2))
        traffic = Moments.from_columns({"numerator": clicked, "denominator": impressions})
        plan, start = self.contest.plan(), self.contest.scenario.start
        first, second = plan.split
        return MergeEvidence(
            users=[len(users)],
            observed={"all": {plan.primary_metric: Observed([traffic], [len(users)])}},
            cutoff=start + timedelta(days) if live else None,
            first_exposure=start,
            last_event=start + timedelta(days),
            method=self.contest.interleaving.method,
            credit="satisfied_click",
            duels=[Duel(first, second, moments, slots=dict(zip(_PLACES, map(Slots, *counts), strict=True)))],
        )

    def _so_far(self, by_search: np.ndarray) -> np.ndarray:
        totals = np.zeros((self.contest.scenario.days, self.size, *by_search.shape[1:]))
        np.add.at(totals, (self._visits.time // DAY_MS, self._visits.user), by_search)
        return totals.cumsum(axis=0)


def _by_ranker(played: Interleaved, hits: np.ndarray) -> np.ndarray:
    """By search and ranker. Slots count only the first time that a user makes a query."""
    teams, visits = played.teams, played.pages.visits
    owned = teams[:, None] == np.arange(2)[:, None]
    earned = owned & hits[:, None]
    score = earned.sum(axis=2)
    first_pick = owned[np.arange(len(teams)), :, np.argmax(teams != NO_OWNER, axis=1)]
    slots = np.dstack([owned, first_pick, owned.sum(axis=2)])
    _, new = np.unique(visits.user * played.corpus.queries + visits.query, return_index=True)
    slots[np.isin(np.arange(len(teams)), new, invert=True)] = 0
    paired = played.contest.interleaving.method == "competitive_pairs"
    weights = Merged(played.corpus, visits, played.pages.shown, teams).disagreement[:, None] if paired else 1
    return np.dstack([(earned * weights).sum(axis=2), score > score[:, ::-1], slots])
