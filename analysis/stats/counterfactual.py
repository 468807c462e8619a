"""What another policy would have earned, from logged outcomes and the weights that carry them over to it."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis.stats.estimates import ROUNDING, Effect, Unavailable
from analysis.stats.moments import Floats

Codes = NDArray[np.integer]


@dataclass(frozen=True, eq=False)
class Linear:
    """An estimate, and each independent unit's part of its error. Estimates from the same units subtract as pairs."""

    value: float
    errors: Floats

    def __sub__(self, other: "Linear") -> "Linear":
        errors = self.errors - other.errors
        same = errors @ errors <= ROUNDING * (other.errors @ other.errors)
        return Linear(self.value - other.value, np.zeros_like(errors) if same else errors)

    def over(self, other: "Linear") -> "Linear":
        value = self.value / other.value
        return Linear(value, (self.errors - value * other.errors) / other.value)

    def effect(self) -> Effect | Unavailable:
        units = len(self.errors)
        if units < 2:
            return Unavailable("there is only one user, so the variance is unknown")
        variance = float(np.var(self.errors, ddof=1)) * units
        if not variance:
            return Unavailable("it is the same for every user, so the variance is zero")
        return Effect(self.value, math.sqrt(variance), units - 1)

    def grouped(self, group: Codes, left_out: Floats) -> "Linear":
        """Adds the error of something fitted to the same users, by the delete-a-group jackknife.

        `left_out` has the estimate again for each group, with that thing fitted to the other groups alone.
        """
        groups = len(left_out)
        fitting = (left_out.mean() - left_out) * (groups - 1) / groups
        return Linear(self.value, np.bincount(group, self.errors, groups) + fitting)


def ratio(top: Floats, bottom: Floats) -> Linear:
    """Of two totals, from each user's sums. The errors are the delta method's."""
    value = float(top.sum() / bottom.sum())
    return Linear(value, (top - value * bottom) / bottom.sum())


def effective_size(weights: Floats) -> float:
    """Kish's: the number of equal weights that would give a mean as precise."""
    return float(weights.sum() ** 2 / (weights @ weights)) if weights.any() else 0.0


@dataclass(frozen=True, eq=False)
class Choices:
    """A row for each logged choice. Users are numbered from 0 with no gaps."""

    user: Codes
    reward: Floats
    # The new policy's probability of the logged action, over the logging policy's.
    weight: Floats

    def per_user(self, values: Floats) -> Floats:
        return np.bincount(self.user, values).astype(np.float64)

    def mean(self, values: Floats) -> Linear:
        return ratio(self.per_user(values), self.per_user(np.ones_like(values)))

    def ips(self) -> Linear:
        return self.mean(self.weight * self.reward)

    def snips(self) -> Linear:
        return ratio(self.per_user(self.weight * self.reward), self.per_user(self.weight))

    def replay(self) -> Linear:
        """The mean reward where the policies agree (Li, Chu, Langford and Wang, 2011)."""
        kept = np.sign(self.weight)
        return ratio(self.per_user(kept * self.reward), self.per_user(kept))

    def doubly_robust(self, predicted: Floats, target_predicted: Floats) -> Linear:
        """A model's prediction, corrected by its weighted errors (Dudík, Langford and Li, 2011)."""
        return self.mean(target_predicted + self.weight * (self.reward - predicted))
