"""Whether several groups differ by more than chance."""

import math
from collections.abc import Sequence
from functools import reduce
from operator import add

import numpy as np
from scipy.special import chdtrc

from analysis.stats.estimates import ROUNDING, Estimate, ratio
from analysis.stats.moments import Moments


def cochran_q_p(values: Sequence[float], variances: Sequence[float]) -> float | None:
    """Cochran's (1954) test that independent estimates share one true value. It needs two."""
    if len(values) < 2:
        return None
    weights = 1 / np.array(variances)
    gaps = np.array(values) - np.average(values, weights=weights)
    return float(chdtrc(len(values) - 1, weights @ gaps**2))


def same_ratio_p(arms: Sequence[Moments], numerator: str, denominator: str) -> float | None:
    """The test that all arms have one ratio. The variance is pooled, as a small arm may hold none of a rare event."""
    pooled = ratio(reduce(add, arms), numerator, denominator)
    if pooled is None or not pooled.variance or not math.isfinite(pooled.variance):
        return None
    found = [estimate for arm in arms if (estimate := ratio(arm, numerator, denominator))]
    return cochran_q_p([each.value for each in found], [pooled.variance * pooled.users / each.users for each in found])


def ratio_gap(moments: Moments, first: tuple[str, str], second: tuple[str, str]) -> Estimate | None:
    """One ratio less another of the same users, by the delta method. Each is a numerator and a denominator."""
    one, other = ratio(moments, *first), ratio(moments, *second)
    if one is None or other is None or moments.count < 2:
        return None
    gradient = np.array([1, -one.value, -1, other.value]) / np.repeat(
        [moments.mean(first[1]), moments.mean(second[1])], 2
    )
    terms = moments.covariance([*first, *second]) * np.outer(gradient, gradient)
    variance = float(terms.sum()) if terms.sum() > ROUNDING * terms.trace() else 0.0
    return Estimate(one.value - other.value, variance / moments.count, moments.count)
