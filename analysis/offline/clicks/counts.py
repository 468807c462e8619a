"""A log as counts. A pair is a query and a result, and a cell is a pair at a rank."""

from dataclasses import dataclass

import numpy as np

from analysis.stats.moments import Floats


@dataclass(frozen=True)
class Counts:
    """One row a cell. Pairs and ranks are numbered from 0."""

    pair: np.ndarray
    rank: np.ndarray
    # At least `shown` and `clicks`.
    columns: dict[str, Floats]

    def __getitem__(self, name: str) -> Floats:
        return self.columns[name]

    def __sub__(self, other: "Counts") -> "Counts":
        return Counts(self.pair, self.rank, {name: self[name] - other[name] for name in self.columns})

    def by_pair(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.pair, values), float)

    def by_rank(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.rank, values), float)

    def click_rate(self) -> Floats:
        """By rank, with Jeffreys' prior, so that it is never 0 or 1."""
        return (self.by_rank(self["clicks"]) + 0.5) / (self.by_rank(self["shown"]) + 1)
