"""Mergeable, centred moments of several per-user columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Moments:
    names: tuple[str, ...]
    count: int
    means: Floats
    # Sums of products of deviations from the means. Being centred, they lose nothing to a large offset.
    scatter: Floats

    @classmethod
    def of(cls, names: Sequence[str], columns: ArrayLike) -> Self:
        """From one row of values for each name."""
        data = np.asarray(columns, dtype=np.float64)
        if not data.size:
            return cls.empty(names)
        # Shifting by the first user makes a constant column exactly zero, whatever its value.
        shifted = data - data[:, :1]
        offsets = shifted.sum(axis=1) / data.shape[1]
        shifted -= offsets[:, None]
        return cls(tuple(names), data.shape[1], data[:, 0] + offsets, shifted @ shifted.T)

    @classmethod
    def from_columns(cls, columns: Mapping[str, ArrayLike]) -> Self:
        return cls.of(list(columns), list(columns.values()))  # type: ignore[arg-type]

    @classmethod
    def empty(cls, names: Sequence[str]) -> Self:
        return cls(tuple(names), 0, np.zeros(len(names)), np.zeros((len(names), len(names))))

    def __add__(self, other: "Moments") -> "Moments":
        """Chan, Golub and LeVeque (1979), the pairwise update."""
        if not self.count:
            return other
        count = self.count + other.count
        if not count:
            return Moments.empty(self.names)
        gap = other.means - self.means
        scatter = self.scatter + other.scatter + np.outer(gap, gap) * (self.count * other.count / count)
        return Moments(self.names, count, self.means + gap * (other.count / count), scatter)

    def __sub__(self, other: "Moments") -> "Moments":
        return self + Moments(other.names, -other.count, other.means, -other.scatter)

    def select(self, **columns: str) -> "Moments":
        """Some of the columns, each under the keyword's name."""
        places = [self.names.index(name) for name in columns.values()]
        return Moments(tuple(columns), self.count, self.means[places], self.scatter[np.ix_(places, places)])

    def mean(self, name: str) -> float:
        return float(self.means.item(self.names.index(name)))

    def total(self, name: str) -> float:
        return self.mean(name) * self.count

    def joint(self, first: str, second: str) -> float:
        """The sample covariance of two columns, or the variance of one named twice. It needs two users."""
        return float(self.scatter.item(self.names.index(first), self.names.index(second))) / (self.count - 1)

    def covariance(self, names: Sequence[str]) -> Floats:
        """The sample covariance matrix of these columns. It needs two users."""
        places = [self.names.index(name) for name in names]
        return self.scatter[np.ix_(places, places)] / (self.count - 1)
