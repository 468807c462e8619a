"""A metric's value in one arm, and the comparison of two arms."""

import math
from dataclasses import dataclass

from scipy.special import stdtr, stdtrit

from analysis.stats.moments import Moments

ALPHA = 0.05
# A variance this small beside the terms that it was summed from is rounding error.
ROUNDING = 1e-12


@dataclass(frozen=True)
class Unavailable:
    """Why a number cannot be computed."""

    reason: str


@dataclass(frozen=True)
class Estimate:
    value: float
    # The variance of `value` itself; None with a single user.
    variance: float | None
    users: int
    # Adjusted arms share an error, that of the pooled centre, which `variance` leaves out as differences cancel it.
    # These are its variance, and its covariance with this arm's own error.
    shared: float = 0.0
    with_shared: float = 0.0


@dataclass(frozen=True)
class Effect:
    delta: float
    std_error: float
    freedom: float

    @property
    def z(self) -> float:
        return self.delta / self.std_error

    @property
    def p_value(self) -> float:
        return float(2 * stdtr(self.freedom, -abs(self.z)))

    def interval(self, alpha: float = ALPHA) -> tuple[float, float]:
        half = -float(stdtrit(self.freedom, alpha / 2)) * self.std_error
        return self.delta - half, self.delta + half


def ratio(moments: Moments, numerator: str, denominator: str) -> Estimate | None:
    """A ratio of per-user means, or None with a zero denominator.

    The variance is the delta method's (Deng, Knoblich and Lu, 2018), with the user as the unit.
    """
    if not moments.count or not (size := moments.mean(denominator)):
        return None
    value = moments.mean(numerator) / size
    if moments.count < 2:
        return Estimate(value, None, moments.count)
    own = moments.joint(numerator, numerator) + value * (value * moments.joint(denominator, denominator))
    residual = own - 2 * value * moments.joint(numerator, denominator)
    variance = 0.0 if residual <= ROUNDING * own < math.inf else residual / size / size
    return Estimate(value, variance / moments.count, moments.count)


def difference(control: Estimate, treatment: Estimate) -> Effect | Unavailable:
    """Welch's comparison, with Satterthwaite's degrees of freedom."""
    if control.variance is None or treatment.variance is None:
        return Unavailable("an arm has only one user, so its variance is unknown")
    variance = control.variance + treatment.variance
    if not math.isfinite(variance):
        return Unavailable("the variance is missing or too large to compute")
    if not variance:
        return Unavailable("every user in an arm has the same value, so the variance is zero")
    shares = (control.variance / variance) ** 2 / (control.users - 1)
    shares += (treatment.variance / variance) ** 2 / (treatment.users - 1)
    return Effect(treatment.value - control.value, math.sqrt(variance), 1 / shares)


def relative_interval(
    control: Estimate, treatment: Estimate, alpha: float = ALPHA, widening: float = 1
) -> tuple[float, float] | None:
    """The interval of treatment / control - 1, found on the log scale so that it has both arms' variance."""
    if control.value * treatment.value <= 0:
        return None
    effect = difference(_logarithm(control), _logarithm(treatment))
    if isinstance(effect, Unavailable):
        return None
    gap = 1 / treatment.value - 1 / control.value
    links = treatment.with_shared / treatment.value - control.with_shared / control.value
    variance = effect.std_error**2 + gap * (gap * control.shared + 2 * links)
    low, high = Effect(effect.delta, widening * math.sqrt(max(variance, 0)), effect.freedom).interval(alpha)
    # A mean that cannot be told from zero leaves the ratio unbounded.
    return (math.expm1(low), math.expm1(high)) if high < 700 else None


def _logarithm(estimate: Estimate) -> Estimate:
    variance = estimate.variance and estimate.variance / estimate.value / estimate.value
    return Estimate(math.log(abs(estimate.value)), variance, estimate.users)
