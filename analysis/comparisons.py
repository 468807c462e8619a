"""A metric's arms in one scope, turned into comparisons with the control."""

import dataclasses
import math
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from analysis.evidence import Observed
from analysis.result import Comparison, Interval, Relative
from analysis.stats.adjustment import adjusted, unadjusted
from analysis.stats.estimates import Effect, Estimate, Unavailable, difference, relative_interval
from analysis.stats.sequential import ONE_LOOK, widened
from assignment.metrics import Metric
from assignment.plan import Plan

ENOUGH_USERS = 300
ENOUGH_WITH_EVENT = 100
# An event is rare in an arm when fewer users than this have it, and under a tenth of them.
RARE = 50
# An amount that most users lack, such as revenue, is skewed. Equal arms cancel the skew; a small arm needs this many.
SPARSE = 1_000
EMPTY_DENOMINATORS = {
    "searches": "no search has been counted",
    "sessions": "no session has been counted",
    "clicked": "no search had a click",
    "results_shown": "no search reported its results",
    "known_counts": "no search reported results or result_count",
    "ranked_first_clicks": "no click had a known position",
    "ranked_searches": "no search has been counted",
    "satisfied_sessions": "no session had a satisfied click",
    "timed_searches": "no search reported latency_ms",
}


@dataclass(frozen=True)
class Arms:
    plan: Plan
    metric: Metric
    observed: Observed
    # What the scope's users are called.
    users: str

    @cached_property
    def estimates(self) -> list[Estimate | None]:
        found = self.observed.quantiles or (unadjusted if self.plan.plain else adjusted)(self.observed.moments)
        return [estimate if estimate and math.isfinite(estimate.value) else None for estimate in found]

    def pair(self, arm: int) -> tuple[Estimate, Estimate] | None:
        control, treatment = self.estimates[0], self.estimates[arm]
        if not (control and treatment):
            return None
        if not self.plan.plain and not self.metric.quantile and (self._is_thin(0, arm) or self._is_thin(arm, 0)):
            return _at_least_pooled(control, treatment)
        return control, treatment

    def _is_thin(self, arm: int, other: int) -> bool:
        """Whether an arm has too few users with the event for its own variance to be trusted."""
        events, users = self.observed.users_with_event[arm], self.observed.moments[arm].count
        lopsided = self.metric.unit != "rate" and 2 * users < self.observed.moments[other].count
        return events < min(RARE, users / 10) or (lopsided and events < min(SPARSE, users / 2))

    def effect(self, arm: int) -> Effect | Unavailable:
        pair = self.pair(arm)
        return difference(*pair) if pair else Unavailable(self._nothing_to_count(arm if self.estimates[0] else 0))

    def approximate(self, arm: int) -> bool:
        needs_events = self.metric.key == self.plan.primary_metric and self.metric.unit == "rate"
        return any(
            self.observed.moments[place].count < ENOUGH_USERS
            or (needs_events and self.observed.users_with_event[place] < ENOUGH_WITH_EVENT)
            for place in (0, arm)
        )

    def compare(self, arm: int, critical: float) -> Comparison:
        control, treatment = self.estimates[0], self.estimates[arm]
        found = Comparison(
            control_value=control.value if control else None,
            value=treatment.value if treatment else None,
            control_count=self._count(0),
            count=self._count(arm),
            delta=treatment.value - control.value if control and treatment else None,
        )
        effect = self.effect(arm)
        if isinstance(effect, Unavailable):
            return replace(found, unavailable=effect.reason)
        wide = widened(effect, critical)
        relative = self._relative(arm, wide.interval(), critical)
        return replace(
            found,
            std_error=effect.std_error,
            ci=wide.interval(),
            p_value=wide.p_value,
            relative=relative,
            relative_unavailable=None if relative else "the control's value is zero",
            approximate=self.approximate(arm),
        )

    def _count(self, arm: int) -> int | None:
        total = self.observed.moments[arm].total("denominator")
        return round(total) if math.isfinite(total) else None

    def _relative(self, arm: int, absolute: Interval, critical: float) -> Relative | None:
        pair = self.pair(arm)
        if not pair or not pair[0].value or not math.isfinite(change := pair[1].value / pair[0].value - 1):
            return None
        ci = relative_interval(*pair, widening=critical / ONE_LOOK)
        if ci and not self.plan.plain and absolute[0] <= 0 <= absolute[1]:
            # The two scales can disagree by a hair, and the absolute one decides.
            ci = min(ci[0], 0.0), max(ci[1], 0.0)
        return Relative(change, ci)

    def _nothing_to_count(self, arm: int) -> str:
        variant, moments = list(self.plan.split)[arm], self.observed.moments
        if not moments[arm].count:
            return f"{variant} has no {self.users}"
        if moments[arm].mean("denominator"):
            return "the values are too large to compute with"
        reason = EMPTY_DENOMINATORS.get(self.metric.denominator, "the denominator is zero")
        return f"{reason} in {variant}" if any(other.mean("denominator") for other in moments) else reason


def _at_least_pooled(control: Estimate, treatment: Estimate) -> tuple[Estimate, Estimate]:
    """An arm that happens to see few of a rare event also seems to have little variance, which would fake certainty."""
    if control.variance is None or treatment.variance is None:
        return control, treatment
    pooled = (control.variance * control.users**2 + treatment.variance * treatment.users**2) / (
        control.users + treatment.users
    )
    return (
        dataclasses.replace(control, variance=max(control.variance, pooled / control.users)),
        dataclasses.replace(treatment, variance=max(treatment.variance, pooled / treatment.users)),
    )
