"""A metric's arms in one scope, turned into comparisons with the control."""

import math
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from analysis.evidence import Observed
from analysis.result import Comparison, Interval, Relative
from analysis.stats.adjustment import adjusted, unadjusted
from analysis.stats.estimates import Effect, Estimate, Unavailable, difference, relative_interval
from analysis.stats.guards import Arm, guarded
from analysis.stats.sequential import ONE_LOOK, widened
from assignment.metrics import Metric
from assignment.plan import Plan

ENOUGH_USERS = 300
ENOUGH_WITH_EVENT = 100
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
    # Whether most of those users may have nothing to count, so that their number says little.
    sparse: bool = False

    @cached_property
    def estimates(self) -> list[Estimate | None]:
        found = self.observed.quantiles or (unadjusted if self.plan.plain else adjusted)(self.observed.moments)
        return [estimate if estimate and math.isfinite(estimate.value) else None for estimate in found]

    @cached_property
    def _pairs(self) -> dict[int, tuple[Estimate, Estimate] | None]:
        return {arm: self._pair(arm) for arm in range(1, len(self.estimates))}

    def _pair(self, arm: int) -> tuple[Estimate, Estimate] | None:
        control, treatment = self.estimates[0], self.estimates[arm]
        if not (control and treatment):
            return None
        if self.plan.plain or self.metric.quantile:
            return control, treatment
        moments, events = self.observed.moments, self.observed.users_with_event
        arms = Arm(control, moments[0], events[0]), Arm(treatment, moments[arm], events[arm])
        return guarded(*arms, rate=self.metric.unit == "rate")

    def effect(self, arm: int) -> Effect | Unavailable:
        pair = self._pairs[arm]
        return difference(*pair) if pair else Unavailable(self._nothing_to_count(arm if self.estimates[0] else 0))

    def approximate(self, arm: int) -> bool:
        needs_events = self.sparse or (self.metric.key == self.plan.primary_metric and self.metric.unit == "rate")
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
        pair = self._pairs[arm]
        if not pair or not pair[0].value or not math.isfinite(change := pair[1].value / pair[0].value - 1):
            return None
        ci = relative_interval(*pair, widening=critical / ONE_LOOK)
        if ci and not self.plan.plain and absolute[0] <= 0 <= absolute[1]:
            # The two scales can disagree by a hair, and the absolute one decides.
            ci = min(ci[0], 0.0), max(ci[1], 0.0)
        return Relative(change, ci)

    def _nothing_to_count(self, arm: int) -> str:
        variant, moments = list(self.plan.split)[arm], self.observed.moments
        # A quantile's moments have only the users with a value.
        if not moments[arm].count and not self.metric.quantile:
            return f"{variant} has no {self.users}"
        if moments[arm].total("denominator"):
            return "the values are too large to compute with"
        otherwise = "no value has been logged" if self.metric.quantile else "the denominator is zero"
        reason = EMPTY_DENOMINATORS.get(self.metric.denominator, otherwise)
        return f"{reason} in {variant}" if any(other.mean("denominator") for other in moments) else reason
