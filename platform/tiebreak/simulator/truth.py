"""A scenario's true effect on each metric, from sending the same users with the same luck through every arm.

This differs a little from the numbers in an `Effect`, because a better result also means fewer retries.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from analysis.result import Scope, Subset
from assignment.metrics import BUILT_IN, Metric
from tiebreak.simulator.behaviour import Behaviour, simulate_in_chunks
from tiebreak.simulator.scenario import Arm, Scenario
from tiebreak.simulator.sums import user_sums

METRICS = (
    *BUILT_IN.values(),
    Metric("revenue_per_user", "Revenue", "The value of a user's purchases.", "higher", "number", "revenue", "users"),
)
_UNITS = {"sessions": "session", "satisfied_sessions": "session", "users": "user"}


class Truth(NamedTuple):
    control_value: float
    value: float

    @property
    def delta(self) -> float:
        return self.value - self.control_value

    @property
    def relative(self) -> float:
        return self.delta / self.control_value


def true_effects(scenario: Scenario, scope: Scope = "all", users: int = 500_000) -> dict[str, dict[str, Truth]]:
    """By variant, then metric. The error left shrinks with `users`, and is none for an arm with no effect."""
    control, *others = (_values(replace(scenario, users=users), arm, scope) for arm in scenario.arms)
    return {
        arm.name: {metric: Truth(control[metric], value) for metric, value in values.items()}
        for arm, values in zip(scenario.arms[1:], others, strict=True)
    }


def rows_in_scope(behaviour: Behaviour, scope: Subset, metric: Metric) -> np.ndarray:
    """The searches that count towards a metric. In scope `search`, a session or user with a trigger counts whole."""
    searches = behaviour.searches
    during = searches.time >= 0
    if scope == "all":
        return during
    if scope != "search":
        since = searches.time >= behaviour.first_trigger()[searches.user]
        return since if scope == "user" else since & ~searches.triggered
    if not (name := unit_of(metric, scope)):
        return during & searches.triggered
    unit = getattr(searches, name)
    return during & (np.bincount(unit, during & searches.triggered) > 0)[unit]


def unit_of(metric: Metric, scope: Subset) -> str | None:
    """What a trigger brings in whole, if more than its search. Metrics that agree on it count the same searches."""
    return _UNITS.get(metric.denominator) if scope == "search" else None


def _values(scenario: Scenario, arm: Arm, scope: Scope) -> dict[str, float]:
    alone = replace(scenario, arms=(Arm(arm.name, replace(arm.effect, lost_users=0)),))
    numerators: dict[str, float] = defaultdict(float)
    denominators: dict[str, float] = defaultdict(float)
    singles: dict[Metric, list[np.ndarray]] = {metric: [] for metric in METRICS if metric.quantile}
    for behaviour in simulate_in_chunks(alone, seed=0):
        for metric, sums in _scoped_sums(behaviour, scope).items():
            numerators[metric.key] += sums[metric.numerator].sum()
            denominators[metric.key] += sums[metric.denominator].sum()
        for metric, found in singles.items():
            found.append(getattr(behaviour.searches, metric.numerator)[rows_in_scope(behaviour, scope, metric)])
    ratios = {key: float(numerators[key] / total) for key, total in denominators.items()}
    return ratios | {m.key: float(np.quantile(np.concatenate(found), m.quantile or 0)) for m, found in singles.items()}


def _scoped_sums(behaviour: Behaviour, scope: Scope) -> dict[Metric, dict[str, np.ndarray]]:
    units = {m: unit_of(m, scope) for m in METRICS if not m.quantile}
    examples = {unit: metric for metric, unit in units.items()}
    sums = {unit: user_sums(behaviour, rows_in_scope(behaviour, scope, metric)) for unit, metric in examples.items()}
    return {metric: sums[unit] for metric, unit in units.items()}
