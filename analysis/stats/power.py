"""The chance that a real effect ships, and the users that it takes, by the normal approximation."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

NORMAL = NormalDist()
MOST_USERS = 1e12
_NODES, _WEIGHTS = (part.tolist() for part in np.polynomial.legendre.leggauss(32))


@dataclass(frozen=True)
class Hurdle:
    """Something that an interval must exclude before a variant ships: no gain, or a loss as large as the margin."""

    name: str
    # From the true effect to what must be excluded: the effect for a win, and the margin plus any gain for safety.
    distance: float
    # The variance of an arm's estimate times all of the arm's users, triggered or not.
    variance: float
    # The treated arm's, where it is known to differ.
    treated_variance: float | None = None
    # With the first hurdle's estimate, both counted in their better direction.
    correlation: float = 0
    # Those that share the alpha: Holm's bar for a lone winner among several variants.
    comparisons: int = 1
    # With fewer users in all, its interval does not count.
    fewest_users: float = 0
    # Another that will do in its place. Given the first hurdle's estimate, the two are taken to move as one.
    otherwise: "Hurdle | None" = None


@dataclass(frozen=True)
class Design:
    # In any unit, the control first. The plan is for the smallest of the others.
    split: Sequence[float] = (1, 1)
    # Two-sided, for one comparison.
    alpha: float = 0.05
    power: float = 0.8
    # The cost of repeated looks, from `sequential.sample_inflation`.
    inflation: float = 1


def chance(hurdles: Sequence[Hurdle], users: float, design: Design) -> float:
    """The chance of clearing every hurdle with this many users in all variants together.

    The others are taken to be independent given the first. Metrics that move together for further reasons clear
    their hurdles together more often, so this errs on the low side.
    """
    first = _headroom(hurdles[0], users, design)
    others = [[(_headroom(way, users, design), way.correlation) for way in _ways(hurdle)] for hurdle in hurdles[1:]]
    alone = NORMAL.cdf(first)
    if not others or alone < 1e-9:
        return alone
    # Integrate over the first estimate's error, in the range where its hurdle is cleared.
    low, high = max(-first, -6), 6
    total = 0.0
    for node, weight in zip(_NODES, _WEIGHTS, strict=True):
        error = low + (high - low) * (node + 1) / 2
        given = (max(_given(room, correlation, error) for room, correlation in ways) for ways in others)
        total += weight * NORMAL.pdf(error) * math.prod(given)
    return min(total * (high - low) / 2, alone)


def users_needed(hurdles: Sequence[Hurdle], design: Design) -> float:
    """In all variants together, unrounded. Infinite past MOST_USERS."""
    return smallest(lambda users: chance(hurdles, users, design) >= design.power, 1, MOST_USERS) or math.inf


def effect_found(
    hurdles: Callable[[float], Sequence[Hurdle]], users: float, design: Design, most: float
) -> float | None:
    """The smallest effect, up to `most`, that ships with the design's power. `hurdles` gives those of an effect."""
    return smallest(lambda effect: chance(hurdles(effect), users, design) >= design.power, most * 1e-12, most)


def binding(hurdles: Sequence[Hurdle], users: float, design: Design) -> Hurdle:
    """The hurdle that is least likely to be cleared."""
    return min(hurdles, key=lambda hurdle: max(_headroom(way, users, design) for way in _ways(hurdle)))


def rate_hurdle(name: str, baseline: float, change: float) -> Hurdle:
    """For a rate with one yes or no from each user."""
    treated = baseline + change
    return Hurdle(name, abs(change), baseline * (1 - baseline), treated * (1 - treated))


def paired(hurdle: Hurdle, correlation: float) -> Hurdle:
    """The same comparison when each unit is measured under both variants."""
    treated = hurdle.treated_variance and hurdle.treated_variance * (1 - correlation)
    return replace(hurdle, variance=hurdle.variance * (1 - correlation), treated_variance=treated)


def smallest(enough: Callable[[float], bool], low: float, high: float) -> float | None:
    """Where a condition starts to hold between two positive numbers, or None if it fails at `high`."""
    if not enough(high):
        return None
    while high > low * (1 + 1e-10):
        middle = math.sqrt(low) * math.sqrt(high)
        low, high = (low, middle) if enough(middle) else (middle, high)
    return high


def _ways(hurdle: Hurdle) -> list[Hurdle]:
    return [hurdle, hurdle.otherwise] if hurdle.otherwise else [hurdle]


def _headroom(hurdle: Hurdle, users: float, design: Design) -> float:
    """How many standard errors the estimate is expected to lie beyond its critical value."""
    if users < hurdle.fewest_users:
        return -math.inf
    treated = hurdle.variance if hurdle.treated_variance is None else hurdle.treated_variance
    variance = (hurdle.variance / design.split[0] + treated / min(design.split[1:])) * sum(design.split)
    critical = -NORMAL.inv_cdf(design.alpha / hurdle.comparisons / 2)
    return hurdle.distance * math.sqrt(users / design.inflation / variance) - critical


def _given(headroom: float, correlation: float, error: float) -> float:
    return NORMAL.cdf((headroom + correlation * error) / math.sqrt(max(1 - correlation**2, 1e-4)))
