"""From evidence to a result. The sample ratio is checked first."""

from msgspec.structs import replace

from analysis.evidence import Evidence
from analysis.result import Check, MetricRow, Relative, Result, Role, SampleRatio, TrendPoint, Verdict
from analysis.stats.estimates import Effect, Estimate, Unavailable, difference, ratio, relative_interval
from analysis.stats.sample_ratio import MISMATCH_P, sample_ratio_p
from assignment.metrics import HEADLINE, Metric
from assignment.plan import Plan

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


def judge(evidence: Evidence, plan: Plan) -> Result:
    users = {variant: moments.count for variant, moments in zip(plan.split, evidence.moments, strict=True)}
    p_value = sample_ratio_p(list(users.values()), list(plan.split.values()))
    expected = {variant: share / sum(plan.split.values()) for variant, share in plan.split.items()}
    srm = SampleRatio(p_value, p_value is None or p_value >= MISMATCH_P, expected)
    rows = [_row(evidence, plan, metric, arm) for metric in plan.metrics for arm in range(1, len(plan.split))]
    check = _sample_ratio_check(srm)
    return Result(
        experiment=plan.experiment,
        control=plan.control,
        users=users,
        srm=srm,
        verdicts={row.variant: _verdict(row, check) for row in rows if row.role == "primary"},
        metrics=rows,
        health=[check, *evidence.checks],
        data=evidence.data,
        trend=_trend(evidence, plan),
        definitions={metric.key: metric for metric in plan.metrics},
    )


def _sample_ratio_check(srm: SampleRatio) -> Check:
    if srm.p_value is None:
        return Check("sample_ratio", True, "No user has been exposed yet.")
    if srm.passed:
        return Check("sample_ratio", True, f"The arms have their expected shares of users (p = {srm.p_value:.2g}).")
    message = (
        f"The arms do not have their expected shares of users (p = {srm.p_value:.2g}). Check how exposures are logged."
    )
    return Check("sample_ratio", False, message)


def _verdict(primary: MetricRow, sample_ratio: Check) -> Verdict:
    if not sample_ratio.passed:
        return Verdict("invalid", sample_ratio.message)
    return Verdict("keep_running", primary.unavailable or "The experiment is healthy; read the intervals.")


def _role(plan: Plan, metric: Metric) -> Role:
    if metric.key == plan.primary_metric:
        return "primary"
    return "guardrail" if any(guardrail.metric == metric.key for guardrail in plan.guardrails) else "secondary"


def _estimate(evidence: Evidence, metric: Metric, arm: int) -> Estimate | None:
    if metric.quantile:
        return evidence.quantiles[metric.key][arm]
    return ratio(evidence.moments[arm], metric.numerator, metric.denominator)


def _row(evidence: Evidence, plan: Plan, metric: Metric, arm: int) -> MetricRow:
    control, treatment = _estimate(evidence, metric, 0), _estimate(evidence, metric, arm)
    row = MetricRow(
        metric=metric.key,
        variant=list(plan.split)[arm],
        scope="all",
        role=_role(plan, metric),
        control_value=control.value if control else None,
        value=treatment.value if treatment else None,
        control_count=round(evidence.moments[0].total(metric.denominator)),
        count=round(evidence.moments[arm].total(metric.denominator)),
        margin=next((guardrail.margin for guardrail in plan.guardrails if guardrail.metric == metric.key), None),
    )
    if control is None or treatment is None:
        return replace(row, unavailable=_nothing_to_count(evidence, plan, metric, 0 if control is None else arm))
    row = replace(row, delta=treatment.value - control.value)
    effect = Unavailable("quantiles have no interval") if metric.quantile else difference(control, treatment)
    if isinstance(effect, Unavailable):
        return replace(row, unavailable=effect.reason)
    relative = Relative(effect.delta / control.value, relative_interval(control, treatment)) if control.value else None
    return replace(row, std_error=effect.std_error, ci=effect.interval(), p_value=effect.p_value, relative=relative)


def _nothing_to_count(evidence: Evidence, plan: Plan, metric: Metric, arm: int) -> str:
    variant = list(plan.split)[arm]
    if not evidence.moments[arm].count:
        return f"{variant} has no users"
    reason = EMPTY_DENOMINATORS.get(metric.denominator, "the denominator is zero")
    return f"{reason} in {variant}" if any(arm.total(metric.denominator) for arm in evidence.moments) else reason


def _trend(evidence: Evidence, plan: Plan) -> list[TrendPoint]:
    points = []
    for metric in plan.metrics:
        for day, arms in evidence.daily.items():
            if metric.key not in (plan.primary_metric, *HEADLINE) or metric.numerator not in arms[0].names:
                break
            control, *others = (ratio(moments, metric.numerator, metric.denominator) for moments in arms)
            for variant, other in zip(list(plan.split)[1:], others, strict=True):
                if control and other:
                    effect = difference(control, other)
                    ci = effect.interval() if isinstance(effect, Effect) else None
                    delta = other.value - control.value
                    points.append(TrendPoint(metric.key, variant, day, control.value, other.value, delta, ci))
    return points
