"""Where an arm's own variance is too small to trust, and what is used in its place."""

import math
from dataclasses import replace
from typing import NamedTuple

from analysis.stats.estimates import Estimate
from analysis.stats.moments import Moments

# An event is rare in an arm when fewer users than this have it, and under a tenth of them.
RARE = 50
# Equal arms cancel each other's skew. They stop doing so when one has under this share of the other's users.
EVEN = 0.75
# How much variance a ratio's heavy users hide, in units of the denominator's squared variation over the users.
# From simulations with log-normal activity, as it rests on higher moments than are kept.
HEAVY_USERS = 8


class Arm(NamedTuple):
    estimate: Estimate
    moments: Moments
    users_with_event: int


def guarded(control: Arm, treatment: Arm, rate: bool) -> tuple[Estimate, Estimate]:
    """The estimates to compare. Any metric but a rate may be skewed, so that a small arm often misses its tail."""
    arms = control, treatment
    fewer, more = sorted(arm.moments.count for arm in arms)
    rare = any(arm.users_with_event < min(RARE, arm.moments.count / 10) for arm in arms)
    pair = _with_heavy_users(control), _with_heavy_users(treatment)
    return _at_least_pooled(*pair) if rare or (not rate and fewer < EVEN * more) else pair


def _with_heavy_users(arm: Arm) -> Estimate:
    """A user with much of the denominator pulls the ratio towards their own, which shrinks their residual."""
    estimate, moments = arm.estimate, arm.moments
    if not estimate.variance or not math.isfinite(estimate.variance):
        return estimate
    variation = math.sqrt(max(moments.joint("denominator", "denominator"), 0)) / moments.mean("denominator")
    return replace(estimate, variance=estimate.variance * (1 + HEAVY_USERS * variation * variation / moments.count))


def _at_least_pooled(control: Estimate, treatment: Estimate) -> tuple[Estimate, Estimate]:
    """An arm that happens to see few of a rare event also seems to have little variance, which would fake certainty."""
    if control.variance is None or treatment.variance is None:
        return control, treatment
    pooled = (control.variance * control.users**2 + treatment.variance * treatment.users**2) / (
        control.users + treatment.users
    )
    return (
        replace(control, variance=max(control.variance, pooled / control.users)),
        replace(treatment, variance=max(treatment.variance, pooled / treatment.users)),
    )
