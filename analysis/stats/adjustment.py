"""CUPED with several covariates, for means and ratios: a regression of the linearised metric on users' history."""

from collections.abc import Sequence

import numpy as np

from analysis.stats.estimates import ROUNDING, Estimate, ratio
from analysis.stats.moments import Floats, Moments

USERS_PER_COVARIATE = 50
SMALLEST_ARM = 30
# A direction with less variance than this, among standardised covariates, only repeats the others.
COLLINEAR = 1e-9
# A fit hides k/n of the residual variance when users are alike. Heavy users have both the largest leverage and the
# largest residuals, which moments cannot show, so each covariate is charged as this many.
LEVERAGE = 3


def unadjusted(arms: Sequence[Moments]) -> list[Estimate | None]:
    return [ratio(arm, "numerator", "denominator") for arm in arms]


def adjusted(arms: Sequence[Moments]) -> list[Estimate | None]:
    """Each arm's value had its users' covariates been those of all arms together. None with a zero denominator.

    The columns are the numerator, the denominator and then the covariates, of which few users afford only the first.
    """
    estimates = unadjusted(arms)
    present = {place: estimate for place, estimate in enumerate(estimates) if estimate}
    count = min(len(arms[0].names) - 2, sum(estimate.users for estimate in present.values()) // USERS_PER_COVARIATE)
    if not count or any(e.users < SMALLEST_ARM or not 0 < (e.variance or 0) < np.inf for e in present.values()):
        return estimates
    fitted = dict(zip(present, _regress([arms[place] for place in present], count), strict=False))
    return [fitted.get(place, estimate) for place, estimate in enumerate(estimates)]


def _regress(arms: Sequence[Moments], count: int) -> list[Estimate]:
    """One slope serves all arms, so that a small arm borrows it. Empty if the covariates cannot be used."""
    users = np.array([arm.count for arm in arms])
    shares = users / users.sum()
    values = np.array([arm.means[0] / arm.means[1] for arm in arms])
    scatter = np.array([_linearised(arm, count) for arm in arms])
    if not np.isfinite(scatter).all():
        return []
    means = np.array([arm.means[2 : 2 + count] for arm in arms])
    centre = shares @ means
    inverse, rank = _inverse(scatter.sum(axis=0)[1:, 1:], users.sum() * centre**2)
    slope = inverse @ scatter.sum(axis=0)[1:, 0]
    residual, predicted = np.append(1, -slope), np.append(0, slope)
    covariance = scatter / (users - 1)[:, None, None]
    noise = covariance @ residual @ residual
    if not rank or (noise <= ROUNDING * covariance[:, 0, 0]).any():
        return []
    gaps = means - centre
    # The slope's own error counts for as much as the arms' covariates differ.
    distance = users @ np.einsum("ai,ij,aj->a", gaps, inverse, gaps) / max(len(arms) - 1, 1)
    variances = noise / users * (1 + distance) / (1 - LEVERAGE * rank / users.sum())
    shared = float(shares @ (covariance @ predicted @ predicted) / users.sum())
    with_shared = covariance @ predicted @ residual / users.sum()
    return [
        Estimate(float(value), float(variance), arm.count, shared, float(link))
        for arm, value, variance, link in zip(arms, values - gaps @ slope, variances, with_shared, strict=True)
    ]


def _linearised(arm: Moments, count: int) -> Floats:
    """The scatter of (numerator - value * denominator) / mean denominator, and of the first covariates."""
    change = np.eye(count + 1, len(arm.names), 1)
    change[0, :2] = np.array([1, -arm.means[0] / arm.means[1]]) / arm.means[1]
    return change @ arm.scatter @ change.T


def _inverse(scatter: Floats, sizes: Floats) -> tuple[Floats, int]:
    """The pseudo-inverse and its rank, whatever the covariates' units. Constant ones drop out."""
    spread = scatter.diagonal()
    scale = np.where(spread > ROUNDING**2 * sizes, spread, np.inf) ** -0.5
    variances, directions = np.linalg.eigh(scatter * np.outer(scale, scale))
    kept = variances > COLLINEAR
    directions = directions[:, kept] * scale[:, None]
    return directions / variances[kept] @ directions.T, int(kept.sum())
