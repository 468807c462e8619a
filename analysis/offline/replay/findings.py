"""What choices and rankings share: rows, the checks of size, and the verdict."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from analysis.offline.report import Finding, Table
from analysis.presentation.effects import Reading
from analysis.presentation.numbers import count, format_for
from analysis.result import Check, Comparison, Interval, MetricRow, Relative, Role
from analysis.stats.counterfactual import Linear
from analysis.stats.estimates import ALPHA, Unavailable
from assignment.metrics import Metric

LOGGED = "logged"
FEWEST_USERS = 100
FEWEST_EVENTS = 25


def interval(estimate: Linear) -> Interval | None:
    effect = estimate.effect()
    return None if isinstance(effect, Unavailable) else effect.interval()


def compare(
    metric: str, variant: str, role: Role, logged: Linear, estimate: Linear | Unavailable, checks: Sequence[Check]
) -> MetricRow:
    """With a failed check, the interval is marked as approximate and the change never counts."""
    row = MetricRow(metric=metric, variant=variant, scope="all", role=role, control_value=logged.value)
    if isinstance(estimate, Unavailable):
        return replace(row, unavailable=estimate.reason)
    change = estimate - logged
    row, effect = replace(row, value=estimate.value, delta=change.value), change.effect()
    if isinstance(effect, Unavailable):
        return replace(row, unavailable=effect.reason)
    trusted = all(check.passed for check in checks)
    relative = change.over(logged) if logged.value > 0 else None
    return replace(
        row,
        std_error=effect.std_error,
        ci=effect.interval(),
        p_value=effect.p_value,
        relative=relative and Relative(delta=relative.value, ci=interval(relative)),
        significant=trusted and effect.p_value < ALPHA,
        approximate=not trusted,
    )


def size_check(users: float, events: float, things: str) -> Check:
    """Both are effective numbers. With fewer, the rare heavy weights that make the variance have not been seen."""
    message = (
        f"The weights leave the equivalent of {count(users)} users and {count(events)} {things}; "
        f"a verdict needs {FEWEST_USERS} and {FEWEST_EVENTS}."
    )
    passed = users >= FEWEST_USERS and events >= FEWEST_EVENTS
    advice = "" if passed else " Use a longer log, or one that explores more."
    return Check("effective_sample_size", passed, message + advice)


def verdict(row: MetricRow, metric: Metric, checks: Sequence[Check], scope: str = "") -> Finding:
    if failed := [check for check in checks if not check.passed]:
        return Finding("unsupported", failed[0].message)
    if row.delta is None or row.ci is None:
        return Finding("unclear", f"The change has no interval: {row.unavailable}.")
    reading = Reading(row, metric)
    figures = f"{reading.value} against {reading.control_value} logged, a change of {reading.delta}"
    reason = f"{metric.label}: {figures} ({reading.interval}){scope}."
    return Finding(("better" if row.delta > 0 else "worse") if row.significant else "unclear", reason)


def values_table(values: Mapping[str, Linear], metrics: Mapping[str, Metric], primary: str) -> Table:
    rows = []
    for key, estimate in values.items():
        ci = interval(estimate)
        written = format_for(Comparison(value=estimate.value, ci=ci), metrics[primary].unit).value
        label = "As logged" if key == LOGGED else metrics[key].label
        rows.append([label, written(estimate.value), " to ".join(map(written, ci or ()))])
    return Table("Each value on its own", ["Estimate", "Value", "95% interval"], rows)


def exact(values: Mapping[str, Linear]) -> dict[str, dict[str, float | Interval | None]]:
    return {key: {"value": estimate.value, "ci": interval(estimate)} for key, estimate in values.items()}
