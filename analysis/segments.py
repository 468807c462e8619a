"""Effects by an attribute as it was at first exposure. Exploratory: no verdict depends on them."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from analysis.evidence import Evidence
from analysis.result import Scope, Segmentation, SegmentRow
from analysis.stats.estimates import Effect, Unavailable, difference, ratio
from analysis.stats.heterogeneity import cochran_q_p
from analysis.stats.moments import Moments
from analysis.stats.multiplicity import false_discovery
from assignment.plan import Plan

# In each arm. With fewer, a segment gets no interval and stays out of the test.
FEWEST_USERS = 100
# Under this many events, a rate's estimated variance follows its value, which biases the test's weights.
FEWEST_EVENTS = 10
APPROXIMATE_UNDER = 300


def segmentations(evidence: Evidence, plan: Plan, scope: Scope, alpha: float) -> list[Segmentation]:
    """The false discovery rate is held to `alpha` over all tests of a difference, and again over all rows."""
    found = list(_uncorrected(evidence, plan, scope, alpha))
    differs = discoveries([each.p_value for each in found], alpha)
    significant = discoveries([row.p_value for each in found for row in each.rows], alpha)
    return [
        replace(each, differs=next(differs), rows=[replace(row, significant=next(significant)) for row in each.rows])
        for each in found
    ]


def discoveries(p_values: Sequence[float | None], alpha: float) -> Iterator[bool]:
    adjusted = iter(false_discovery([p_value for p_value in p_values if p_value is not None]))
    return (p_value is not None and bool(next(adjusted) < alpha) for p_value in p_values)


def _uncorrected(evidence: Evidence, plan: Plan, scope: Scope, alpha: float) -> Iterator[Segmentation]:
    rates = {metric.key for metric in plan.metrics if metric.unit == "rate"}
    for metric, segments in evidence.segments.get(scope, {}).items():
        for arm, variant in list(enumerate(plan.split))[1:]:
            by_attribute = defaultdict(list)
            for (attribute, value), arms in sorted(segments.items()):
                if arms[0].count or arms[arm].count:
                    by_attribute[attribute].append(segment_row(value, arms[0], arms[arm], metric in rates, alpha))
            for attribute, rows in by_attribute.items():
                if len(rows) > 1:
                    rows.sort(key=lambda row: -row.users)
                    yield Segmentation(attribute, metric, variant, rows, _differs_p(rows))


def _differs_p(rows: Sequence[SegmentRow]) -> float | None:
    tested = [(row.delta, row.std_error**2) for row in rows if row.delta is not None and row.std_error]
    return cochran_q_p([delta for delta, _ in tested], [variance for _, variance in tested])


def segment_row(segment: str, control: Moments, treatment: Moments, is_rate: bool, alpha: float) -> SegmentRow:
    before, after = (ratio(arm, "numerator", "denominator") for arm in (control, treatment))
    row = SegmentRow(
        segment=segment,
        users=control.count + treatment.count,
        control_value=before.value if before else None,
        value=after.value if after else None,
    )
    fewest = min(control.count, treatment.count)
    if fewest < FEWEST_USERS:
        return replace(row, unavailable=f"under {FEWEST_USERS} users in an arm")
    if before is None or after is None:
        return replace(row, unavailable="an arm has nothing to count")
    if is_rate and min(control.total("numerator"), treatment.total("numerator")) < FEWEST_EVENTS:
        return replace(row, unavailable=f"under {FEWEST_EVENTS} events in an arm")
    effect = difference(before, after)
    if isinstance(effect, Unavailable):
        return replace(row, unavailable=effect.reason)
    return replace(
        row,
        delta=effect.delta,
        std_error=effect.std_error,
        ci=effect.interval(alpha),
        p_value=max(effect.p_value, _pooled_p(effect.delta, control, treatment)),
        approximate=fewest < APPROXIMATE_UNDER,
    )


def _pooled_p(delta: float, control: Moments, variant: Moments) -> float:
    """The test with one variance for both arms. A small arm's own variance follows its value, and so errs too often."""
    both = ratio(control + variant, "numerator", "denominator")
    if not (both and both.variance):
        return 1.0
    variance = both.variance * both.users * (1 / control.count + 1 / variant.count)
    return Effect(delta, math.sqrt(variance), both.users - 2).p_value
