"""Two runs compared query by query."""

import math
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from analysis.offline.judged.collection import Pairs
from analysis.result import MetricRow, Relative, Role
from analysis.stats.estimates import ALPHA, ROUNDING, Effect, Unavailable, ratio
from analysis.stats.moments import Moments
from analysis.stats.multiplicity import false_discovery, holm

# With fewer queries, the differences' distribution shows through the t-test.
ENOUGH_QUERIES = 25


def differences(control: np.ndarray, candidate: np.ndarray) -> np.ndarray:
    return np.where(abs(candidate - control) > ROUNDING, candidate - control, 0.0)


def t_test(changes: np.ndarray) -> Effect | Unavailable:
    if len(changes) < 2:
        return Unavailable("there is only one judged query, so the variance is unknown")
    if not changes.any():
        return Unavailable("the runs score the same on every query")
    if np.ptp(changes) <= ROUNDING:
        return Unavailable("every query changes by the same amount, so the variance is zero")
    return Effect(float(changes.mean()), float(changes.std(ddof=1)) / math.sqrt(len(changes)), len(changes) - 1)


def shows(changes: np.ndarray, sign: float) -> bool:
    """Whether the test finds a difference in this direction."""
    effect = t_test(changes)
    if isinstance(effect, Unavailable):
        return len(changes) > 1 and changes[0] * sign > 0
    return effect.p_value < ALPHA and effect.delta * sign > 0


def compare(metric: str, variant: str, role: Role, control: np.ndarray, candidate: np.ndarray) -> MetricRow:
    changes = differences(control, candidate)
    row = MetricRow(
        metric=metric,
        variant=variant,
        scope="all",
        role=role,
        control_value=float(control.mean()),
        value=float(candidate.mean()),
        control_count=len(control),
        count=len(candidate),
        delta=float(changes.mean()),
    )
    if isinstance(effect := t_test(changes), Unavailable):
        return replace(row, unavailable=effect.reason)
    relative = _relative(control, candidate)
    return replace(
        row,
        std_error=effect.std_error,
        ci=effect.interval(),
        p_value=effect.p_value,
        relative=relative,
        relative_unavailable=None if relative else "the control scores zero",
        approximate=len(changes) < ENOUGH_QUERIES,
    )


def _relative(control: np.ndarray, candidate: np.ndarray) -> Relative | None:
    """The delta method keeps the pairing, and the log scale keeps the interval above -100%."""
    if not (estimate := ratio(Moments.from_columns({"a": control, "b": candidate}), "b", "a")):
        return None
    if not (estimate.value and estimate.variance):
        return Relative(estimate.value - 1)
    low, high = Effect(math.log(estimate.value), estimate.variance**0.5 / estimate.value, len(control) - 1).interval()
    return Relative(estimate.value - 1, (math.expm1(low), math.expm1(high)))


def corrected(rows: Sequence[MetricRow], plain: bool) -> list[MetricRow]:
    """Holm's method over the runs for the measure that decides, and the false discovery rate for the rest."""
    rows = list(rows)
    for role, adjust in (("primary", holm), ("secondary", false_discovery)):
        tested = {at: row.p_value for at, row in enumerate(rows) if row.role == role and row.p_value is not None}
        p_values = list(tested.values())
        for at, p_value in zip(tested, p_values if plain else adjust(p_values), strict=True):
            rows[at] = replace(rows[at], adjusted_p_value=p_value, significant=p_value < ALPHA)
    return rows


def correlation(control: np.ndarray, candidate: np.ndarray) -> float | None:
    varied = min(np.ptp(control), np.ptp(candidate)) > ROUNDING
    return float(np.corrcoef(control, candidate)[0, 1]) if varied else None


def differing(control: Pairs, candidate: Pairs, depth: int) -> tuple[int, int]:
    """How many queries differ in their top results or those results' order, and how many either run has."""
    first, second = control.top(depth), candidate.top(depth)
    moved = [one.queries[other.look_up(one.keys) != one.values] for one, other in ((first, second), (second, first))]
    return len(np.union1d(*moved)), len(np.union1d(first.queries, second.queries))
