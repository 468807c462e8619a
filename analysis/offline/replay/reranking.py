"""A candidate ranking's clicks a search, under the position-based model.

A click counts as examination at the result's new rank over examination at its logged rank. Where only some of a
query's searches showed the result, as in an A/B test, those stand in for the rest.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from analysis.offline.clicks.counts import Counts
from analysis.offline.clicks.position import fit_curve
from analysis.stats.counterfactual import Codes, Linear, effective_size, ratio
from analysis.stats.moments import Floats

GROUPS = 20
TOP_RANKS = 3
# A rank is used while the standard error of its logarithm is below this. The intervals carry that error.
ROUGHEST = 0.5


class Searches(NamedTuple):
    user: Codes
    query: Codes
    # How many results it showed.
    length: Codes


class Results(NamedTuple):
    """One row for each result of each search. A pair is a query and a result."""

    search: Codes
    pair: Codes
    rank: Codes
    clicked: np.ndarray

    def where(self, kept: np.ndarray) -> "Results":
        return Results(*(column[kept] for column in self))


@dataclass(frozen=True, eq=False)
class Log:
    """Everything is numbered from 0, ranks too."""

    searches: Searches
    results: Results
    # By pair: its rank in the candidate's list, or -1.
    new_rank: Codes
    # By query: the length of the candidate's list, or 0.
    new_length: Codes


class Curves(NamedTuple):
    """Examination by rank and, if it was fitted, the same without each group of users."""

    examination: Floats
    left_out: Sequence[Floats] = ()


def fit_curves(log: Log) -> Curves:
    """As deep as the log tells every rank's examination, and empty unless it tells the top ranks well."""
    results, ranks = log.results, int(log.results.rank.max()) + 1
    cells, cell = np.unique(results.pair.astype(np.int64) * ranks + results.rank, return_inverse=True)
    group = (log.searches.user % GROUPS).astype(np.int8)[results.search]

    def counts(rows: np.ndarray | slice) -> Counts:
        shown, clicks = (np.bincount(cell[rows], weights, len(cells)) for weights in (None, results.clicked[rows]))
        return Counts(cells // ranks, cells % ranks, {"shown": shown.astype(float), "clicks": clicks})

    everyone = counts(slice(None))
    curve = fit_curve(everyone)
    if not curve.is_known[:TOP_RANKS].all():
        return Curves(np.empty(0))
    depth = int(np.cumprod(curve.log_error < ROUGHEST).sum())
    others = (fit_curve(everyone - counts(group == each)) for each in range(GROUPS if depth > 1 else 0))
    return Curves(curve.examination[:depth], [other.examination[:depth] for other in others])


class Reranking:
    """The searches that the candidate has a list for. In each, it gets as many places as the logged page had."""

    def __init__(self, log: Log, curves: Curves) -> None:
        self._curves, self._log = curves, log
        self.depth = int(min(len(curves.examination), log.new_length.max(), log.searches.length.max()))
        self.covered = log.new_length[log.searches.query] > 0
        self._places = np.minimum(log.searches.length, self.depth) * self.covered
        self._users = np.unique(log.searches.user[self.covered])
        new_rank = log.new_rank[log.results.pair]
        usable = (new_rank >= 0) & (new_rank < self.depth) & (log.results.rank < len(curves.examination))
        self._rows = rows = log.results.where(usable)
        _, first, self._pair = np.unique(rows.pair, return_index=True, return_inverse=True)
        # Each pair's place in a table by query and new rank.
        self._slot = log.searches.query[rows.search[first]], log.new_rank[rows.pair[first]]
        self._new_rank = new_rank[usable]
        # How many searches each showing stands for.
        self._stands_for = (self._reaching(self._places)[self._slot] / np.bincount(self._pair))[self._pair]

    @property
    def users(self) -> int:
        return len(self._users)

    def estimates(self) -> tuple[Linear, Linear]:
        """The clicks a search as logged, and under the candidate. Their errors include that of a fitted curve."""
        results, searches = self._log.results, self._per_user(self.covered)
        on_page = results.clicked & (results.rank < self._places[results.search])
        logged = ratio(self._per_user(on_page, results.search), searches)
        candidate = ratio(self._credits(), searches)
        candidate = Linear(self._value(self._curves.examination), candidate.errors)
        if not self._curves.left_out:
            return logged, candidate
        group, left_out = self._users % GROUPS, np.array(list(map(self._value, self._curves.left_out)))
        return logged.grouped(group, np.zeros(GROUPS)), candidate.grouped(group, left_out)

    def effective_sizes(self) -> tuple[float, float, float]:
        """In results shown, in users and in clicks."""
        weights = self._weights(self._curves.examination)
        by_user = self._per_user(weights, self._rows.search)
        return effective_size(weights), effective_size(by_user), effective_size(weights[self._rows.clicked])

    def unshown(self) -> tuple[float, float]:
        """The share of the candidate's results that the log says nothing of, and the most clicks a search they can add.

        They were never shown for their query, or would fill up a page that was logged shorter than the usual one.
        """
        searches = self._log.searches
        usual = min(int(np.median(searches.length[searches.length > 0])), self.depth)
        wanted = np.minimum(np.maximum(self._places, usual), self._log.new_length[searches.query])
        missing = self._reaching(wanted)
        missing[self._slot] -= self._reaching(self._places)[self._slot]
        most = missing.sum(axis=0) @ self._curves.examination[: self.depth] / self.covered.sum()
        return float(missing.sum() / wanted.sum()), float(most)

    def _reaching(self, places: Codes) -> Floats:
        """By query and rank, the searches whose page goes that far."""
        ending = np.zeros((len(self._log.new_length), self.depth + 1))
        np.add.at(ending, (self._log.searches.query, places), 1)
        return np.cumsum(ending[:, :0:-1], axis=1)[:, ::-1]

    def _weights(self, examination: Floats, rows: np.ndarray | slice = slice(None)) -> Floats:
        return self._stands_for[rows] * examination[self._new_rank[rows]] / examination[self._rows.rank[rows]]

    def _value(self, examination: Floats) -> float:
        return float(self._weights(examination, self._clicks).sum() / self.covered.sum())

    @cached_property
    def _clicks(self) -> Codes:
        return np.flatnonzero(self._rows.clicked)

    def _credits(self) -> Floats:
        """By user: what their searches are worth under the candidate, plus how far their clicks move that worth."""
        rows, pair, examination = self._rows, self._pair, self._curves.examination
        earned = rows.clicked * examination[self._new_rank] / examination[rows.rank]
        mean = np.bincount(pair, earned) / np.bincount(pair)
        worth = np.zeros((len(self._log.new_length), self.depth + 1))
        worth[:, 1:][self._slot] = mean
        residual = earned - mean[pair]
        # A mean of few users fits them too well, and that of one user leaves no residual at all.
        viewers = self._viewers()[pair]
        inflated = np.where(viewers > 1, residual * np.sqrt(viewers / np.maximum(viewers - 1, 1)), earned)
        own = self._new_rank < self._places[rows.search]
        moves = self._per_user(own * residual + (self._stands_for - own) * inflated, rows.search)
        return moves + self._per_user(worth.cumsum(axis=1)[self._log.searches.query, self._places])

    def _viewers(self) -> Codes:
        """By pair, the users who were shown it."""
        user = self._log.searches.user
        span = int(user.max()) + 1
        return np.bincount(np.unique(self._pair.astype(np.int64) * span + user[self._rows.search]) // span)

    def _per_user(self, values: np.ndarray, search: Codes | slice = slice(None)) -> Floats:
        user = self._log.searches.user
        return np.bincount(user[search], values, int(user.max()) + 1).astype(np.float64)[self._users]
