"""Tests that survive repeated looks. Each gives a critical value: the z that a look must pass at the 5% level.

`widened` applies one to any effect. Stretching a whole boundary keeps it valid at every stricter level too (the
S-inequality of Latała and Oleszkiewicz), so the widened p-values can go straight into Holm's method.
"""

import math
from dataclasses import replace
from functools import cache

import numpy as np
from scipy.special import ndtr, ndtri

from analysis.stats.estimates import ALPHA, Effect
from analysis.stats.looks import Look
from analysis.stats.moments import Floats

ONE_LOOK = float(-ndtri(ALPHA / 2))
# The `size` at which a 95% confidence sequence is narrowest.
BEST_SIZE = 8.2
# The share of alpha that a planned experiment keeps for a confidence sequence, which caps its early boundaries.
RESERVE = 0.04
# No boundary is drawn beyond this, where there is no probability left to spend.
FARTHEST = 8.0
# The cells of |z| / boundary, which crowd where paths are lost.
EDGES = 1 - np.linspace(1, 0, 41) ** 2
# Looks closer than the cells can resolve are taken to be this far apart, which errs on the safe side.
SMALLEST_STEP = 0.02


def widened(effect: Effect, critical: float) -> Effect:
    """The effect whose ordinary interval and p-value are the sequential ones."""
    return replace(effect, std_error=effect.std_error * (critical / ONE_LOOK))


def always_valid(size: float, alpha: float = ALPHA) -> float:
    """Robbins' normal-mixture confidence sequence. `size` is the information over a constant fixed at the start."""
    return math.sqrt((1 + 1 / size) * (math.log1p(size) - 2 * math.log(alpha)))


def spending(share: float, alpha: float) -> float:
    """Lan and DeMets' O'Brien-Fleming function, with half of alpha for each side."""
    return float(4 * ndtr(ndtri(alpha / 4) / math.sqrt(share))) if share > 0 else 0.0


def next_look(last: Look | None, spent: float, information: float, alpha: float = ALPHA) -> Look:
    """The boundary that is first crossed here with just the alpha that `spent` has set free since the last look.

    `information` sets the correlation between the looks, so the two may run on different clocks.
    """
    total = spending(spent, alpha)
    lowest = min(float(-ndtri(total / 2)), FARTHEST)
    if last is None:
        return Look(spent, information, lowest, (1.0,) * (len(EDGES) - 1))
    step = math.sqrt(max(1 - last.information / information, SMALLEST_STEP**2))
    boundary = _boundary(last, step, lowest, total - spending(last.spent, alpha))
    uncrossed = _uncrossed(last, step, boundary * _middles(EDGES))
    return Look(spent, information, boundary, tuple(uncrossed.round(6).tolist()))


def _boundary(last: Look, step: float, lowest: float, allowed: float) -> float:
    # Beyond `highest` lie only paths that crossed before, or too few to count.
    highest = min((last.boundary + 5 * step) / max(math.sqrt(1 - step**2), 0.01), lowest + 3)
    if allowed <= 0 or lowest >= min(highest, FARTHEST):
        return min(max(highest, lowest), FARTHEST)
    edges = np.linspace(highest, lowest, 121)
    crossing = np.cumsum(2 * np.diff(ndtr(-edges)) * _uncrossed(last, step, _middles(edges)))
    return min(float(np.interp(math.log(allowed), np.log(crossing + 1e-300), edges[1:])), FARTHEST)


def _uncrossed(last: Look, step: float, z: Floats) -> Floats:
    """Given z now, the last look's z is normal, with `step` as its standard deviation."""
    edges, centres = last.boundary * EDGES, math.sqrt(1 - step**2) * z[:, None]
    within = ndtr((edges - centres) / step) - ndtr((-edges - centres) / step)
    return np.diff(within) @ np.array(last.uncrossed)


def _middles(edges: Floats) -> Floats:
    return (edges[1:] + edges[:-1]) / 2


@cache
def sample_inflation(looks: int, alpha: float = ALPHA, power: float = 0.8) -> float:
    """How many times one look's sample a plan needs to cross a boundary with this power, over equally spaced looks."""
    look, boundaries = None, []
    for number in range(1, looks + 1):
        look = next_look(look, number / looks, number, alpha * (1 - RESERVE))
        boundaries.append(look.boundary)
    drift = float(ndtri(power) - ndtri(alpha / 2))
    # On the probit scale power is all but linear in the drift.
    low, high = (ndtri(_power(boundaries, drift * factor)) for factor in (1, 1.05))
    return float(1 + 0.05 * (ndtri(power) - low) / (high - low)) ** 2


def _power(boundaries: list[float], drift: float) -> float:
    """The chance of crossing an upper boundary, when z at the last look has the mean `drift`."""
    step = len(boundaries) ** -0.5
    places, mass = np.zeros(1), np.ones(1)
    for number, boundary in enumerate(boundaries, 1):
        edges = np.linspace(-5, boundary, 201) * math.sqrt(number) * step
        mass = mass @ np.diff(ndtr((edges - places[:, None]) / step - drift * step))
        places = _middles(edges)
    return float(1 - mass.sum())
