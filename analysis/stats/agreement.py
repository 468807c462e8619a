"""How well a signal x agrees with ratings y, when one user may give many ratings."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from analysis.stats.estimates import ALPHA, Unavailable
from analysis.stats.moments import Moments

# Each user's count of pairs, and their sums of x, y and the products.
SUMS = ("n", "x", "y", "xx", "yy", "xy")
FEWEST_USERS = 30
# A variance this small beside the mean square is rounding error.
ROUNDING = 1e-10


@dataclass(frozen=True)
class Correlation:
    value: float
    interval: tuple[float, float]


def correlation(users: Moments) -> Correlation | Unavailable:
    """Pearson's, over all pairs. The interval is the delta method's over users, on Fisher's z scale."""
    if users.count < FEWEST_USERS:
        return Unavailable(f"fewer than {FEWEST_USERS} users have both a rating and this metric")
    means = np.array([users.mean(name) for name in SUMS]) / users.mean("n")
    _, x, y, xx, yy, xy = means
    var_x, var_y = xx - x * x, yy - y * y
    if var_x <= ROUNDING * xx or var_y <= ROUNDING * yy:
        return Unavailable(f"the {'metric' if var_x <= ROUNDING * xx else 'rating'} never varies where both are known")
    scale = math.sqrt(var_x * var_y)
    r = float(np.clip((xy - x * y) / scale, -1, 1))
    if 1 - r * r < ROUNDING:
        return Correlation(r, (r, r))
    slopes = np.array(
        [0, r * x / var_x - y / scale, r * y / var_y - x / scale, -r / var_x / 2, -r / var_y / 2, 1 / scale]
    )
    slopes[0] = -slopes @ means
    variance = max(slopes @ users.covariance(SUMS) @ slopes, 0) / users.mean("n") ** 2 / users.count
    half = -float(stdtrit(users.count - 1, ALPHA / 2)) * math.sqrt(variance) / (1 - r * r)
    return Correlation(r, (math.tanh(math.atanh(r) - half), math.tanh(math.atanh(r) + half)))


def with_and_without(users: Moments) -> tuple[float, float] | None:
    """For an x from 0 to 1: the mean rating where it is 1 and where it is 0, or None if it takes other values."""
    n, x, y, xx, _, xy = (users.total(name) for name in SUMS)
    return (xy / x, (y - xy) / (n - x)) if math.isclose(x, xx) and 0 < x < n else None
