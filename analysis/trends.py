"""The curves of a result: by day, by days since exposure and by position. They are unadjusted, and decide nothing."""

from collections.abc import Iterator
from datetime import date

from scipy.special import ndtr, ndtri

from analysis.evidence import Evidence
from analysis.result import AgePoint, PositionRate, Scope, TrendPoint
from analysis.scopes import scope_of
from analysis.stats.adjustment import unadjusted
from analysis.stats.estimates import Effect, difference, ratio
from analysis.stats.moments import Moments
from analysis.stats.sequential import BEST_SIZE, ONE_LOOK, always_valid, widened
from assignment.plan import Plan

# With fewer users in an arm, a day since exposure is left out, and a position has no interval.
FEWEST_USERS = 30
# With fewer clicks at a position, the normal interval is too narrow.
FEWEST_CLICKS = 10


def cumulative(evidence: Evidence, plan: Plan, scope: Scope) -> list[TrendPoint]:
    return [
        point
        for metric in plan.metrics
        if (days := evidence.daily.get(scope_of(evidence, metric.key, scope), {}).get(metric.key))
        for point in _points(plan, metric.key, days)
    ]


def _points(plan: Plan, metric: str, days: dict[date, list[Moments]]) -> Iterator[TrendPoint]:
    """The bands hold for all the days at once, so a day on which one clears zero is no artefact of peeking."""
    sizes = {day: abs(sum(arm.total("denominator") for arm in arms)) for day, arms in days.items()}
    largest = max(sizes.values())
    for day, arms in days.items():
        control, *others = unadjusted(arms)
        for variant, other in zip(list(plan.split)[1:], others, strict=True):
            if control and other and sizes[day]:
                effect = difference(control, other)
                critical = ONE_LOOK if plan.plain else always_valid(BEST_SIZE * sizes[day] / largest)
                ci = widened(effect, critical).interval() if isinstance(effect, Effect) else None
                yield TrendPoint(metric, variant, day, control.value, other.value, other.value - control.value, ci)


def since_exposure(evidence: Evidence, plan: Plan, scope: Scope, critical: float) -> list[AgePoint]:
    return [
        point
        for metric in plan.metrics
        if (ages := evidence.aged.get(scope_of(evidence, metric.key, scope), {}).get(metric.key))
        for point in _age_points(plan, metric.key, ages, critical)
    ]


def _age_points(plan: Plan, metric: str, ages: dict[int, list[Moments]], critical: float) -> Iterator[AgePoint]:
    """Bonferroni's correction makes the bands hold for all the days at once."""
    critical = critical if plan.plain else float(-ndtri(ndtr(-critical) / len(ages)))
    for age, arms in ages.items():
        control, *others = unadjusted(arms)
        for variant, other, arm in zip(list(plan.split)[1:], others, arms[1:], strict=True):
            if control and other and min(arms[0].count, arm.count) >= FEWEST_USERS:
                effect = difference(control, other)
                ci = widened(effect, critical).interval() if isinstance(effect, Effect) else None
                yield AgePoint(metric, variant, age, other.value - control.value, ci)


def positions(evidence: Evidence, plan: Plan, critical: float) -> list[PositionRate]:
    """Nothing where no click had a position."""
    rates = [
        rate
        for variant, arm in zip(plan.split, evidence.positions, strict=False)
        for rate in _position_rates(variant, arm, critical)
    ]
    deepest = max((rate.position for rate in rates if rate.value), default=0)
    return [rate for rate in rates if rate.position <= deepest]


def _position_rates(variant: str, arm: Moments, critical: float) -> Iterator[PositionRate]:
    for position, column in enumerate(arm.names[1:], 1):
        if found := ratio(arm, column, "searches"):
            reach = critical * (found.variance or 0) ** 0.5
            trusted = reach and arm.count >= FEWEST_USERS and round(arm.total(column)) >= FEWEST_CLICKS
            ci = (max(found.value - reach, 0.0), min(found.value + reach, 1.0)) if trusted else None
            yield PositionRate(variant, position, found.value, ci)
