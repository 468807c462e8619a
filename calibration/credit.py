"""The product's credit for two rankers, on arrays."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.interleaving.weights import user_weight
from tiebreak.simulator.behaviour import PAGE_SIZE
from tiebreak.simulator.browsing import Visits
from tiebreak.simulator.corpus import Corpus
from tiebreak.simulator.interleaved import NO_OWNER

RANK = np.arange(1.0, PAGE_SIZE + 1)


@dataclass
class Merged:
    """The pages shown, by search and rank."""

    corpus: Corpus
    visits: Visits
    shown: np.ndarray
    teams: np.ndarray

    @cached_property
    def side(self) -> np.ndarray:
        return np.where(self.teams == NO_OWNER, 0, 1 - 2 * self.teams)

    @cached_property
    def ranks(self) -> np.ndarray:
        """By ranker first: where it put each result, or just off the page."""
        rankings = np.stack(list(self.corpus.rankings.values()))
        table = np.full((len(rankings), *self.corpus.attractiveness.shape[1:]), PAGE_SIZE + 1.0)
        np.put_along_axis(table, rankings, RANK, axis=2)
        return table[:, self.visits.query[:, None], self.shown]

    @cached_property
    def disagreement(self) -> np.ndarray:
        """For competitive pairs: how far apart the rankers put a pair's two results, on a log scale."""
        first, second = np.log(self.ranks + 2)
        own = self.side * (second - first)
        opens = np.cumsum(self.side != 0, axis=1) % 2 == 1
        weights = own + np.where(opens, np.roll(own, -1, axis=1), np.roll(own, 1, axis=1))
        # A pair that the page cuts counts as a swap of neighbours, whichever half is shown.
        return np.where(opens & (RANK == PAGE_SIZE), 2 * np.log((RANK + 3) / (RANK + 2)), weights)

    @cached_property
    def repeats(self) -> np.ndarray:
        """How often each search's user made its query."""
        asked = self.visits.user * self.corpus.queries + self.visits.query
        _, rows, counts = np.unique(asked, return_inverse=True, return_counts=True)
        return counts[rows]

    def by_user(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.visits.user, values)

    def credit(self, hits: np.ndarray, weights: np.ndarray | float = 1) -> np.ndarray:
        return (self.side * hits * weights).sum(axis=1)

    def weighed(self, hits: np.ndarray, weights: np.ndarray | float = 1) -> np.ndarray:
        """By user, with the product's weight for each."""
        return self.by_user(self.credit(hits, weights)) * user_weight(self.by_user(np.ones(len(hits))))
