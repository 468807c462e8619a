"""The variance of a quantile of values clustered by user (Deng, Knoblich and Lu, 2018, the outer interval).

The share of values at or below the quantile is a ratio metric. Its interval, mapped back through the sorted values,
is the quantile's.
"""

import math

from analysis.stats.estimates import Estimate, ratio
from analysis.stats.moments import Moments

Z = 1.959963984540054


def bracket(below: Moments, p: float) -> tuple[float, float] | None:
    """The ranks, as shares, that bound the quantile. None when the tail has too few values to hold them.

    `below` has each user's count of values at or below the quantile as "numerator", and of all values as "denominator".
    """
    share = ratio(below, "numerator", "denominator")
    if share is None or share.variance is None:
        return None
    # Ties at the quantile shrink the measured variance, so it is never taken below that of independent values.
    half = Z * math.sqrt(max(share.variance, p * (1 - p) / below.total("denominator")))
    return (p - half, p + half) if half < min(p, 1 - p) else None


def estimate(value: float, bounds: tuple[float, float] | None, users: int) -> Estimate:
    """From the quantile and the values at the ranks that `bracket` gave."""
    return Estimate(value, ((bounds[1] - bounds[0]) / (2 * Z)) ** 2 if bounds else None, users)
