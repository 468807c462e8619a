"""From evidence to a result, with no state but the previous result."""

from msgspec.structs import replace
from scipy.special import ndtr

from analysis import health, trends
from analysis.evidence import Evidence
from analysis.monitoring import is_frozen, monitor
from analysis.queries.judge import query_moves
from analysis.result import Monitoring, Result, Savings
from analysis.rows import RATE_MARGIN, Table
from analysis.scopes import choose_scope, scope_of, traffic_share, trigger_rate
from analysis.segments import segmentations
from analysis.stats.adjustment import unadjusted
from analysis.stats.estimates import Effect
from analysis.stats.sequential import ONE_LOOK
from analysis.verdicts import clickbait_checks, verdicts
from assignment.plan import Plan

# A saving smaller than this is not worth a sentence.
NOTABLE = 1.05


def judge(evidence: Evidence, plan: Plan, previous: Result | None = None) -> Result:
    """Past the plan's end the effects stay as they were, and so the verdicts do, unless the data proves invalid."""
    last, plan = previous.monitoring if previous else None, replace(plan, split=evidence.split or plan.split)
    choice = choose_scope(evidence, plan, last)
    srm = health.sample_ratio(evidence, plan, choice.scope != "all")
    users = dict(zip(plan.split, evidence.users, strict=True))
    if previous and is_frozen(evidence, plan, previous.monitoring):
        # An arm may have been dropped since.
        rows = [row for row in previous.metrics if row.variant in users]
        result = replace(previous, users=users, srm=srm, data=evidence.data, metrics=rows)
    else:
        table = Table(evidence, plan, choice.scope)
        monitoring = _monitoring(table, last)
        critical = monitoring.critical or ONE_LOOK
        result = Result(
            experiment=plan.experiment,
            phase=plan.phase,
            control=plan.control,
            users=users,
            srm=srm,
            trigger_rate=trigger_rate(evidence, plan),
            verdicts={},
            metrics=table.rows(critical),
            health=[],
            data=evidence.data,
            monitoring=replace(monitoring, fallback=choice.fallback, held_scope=choice.scope if choice.held else None),
            savings=_savings(table),
            segments=segmentations(evidence, plan, choice.scope, float(2 * ndtr(-critical))),
            trend=trends.cumulative(evidence, plan, choice.scope),
            since_exposure=trends.since_exposure(evidence, plan, choice.scope, critical),
            positions=trends.positions(evidence, plan, critical),
            first_exposure=evidence.first_exposure,
            last_event=evidence.last_event,
            queries=query_moves(evidence.queries, float(2 * ndtr(-critical))),
            definitions={metric.key: metric for metric in plan.metrics},
        )
    checks = health.checks(evidence, plan, srm, choice.scope)
    result = replace(result, health=[*checks, *clickbait_checks(result.metrics)])
    return replace(result, verdicts=verdicts(result, plan))


def _monitoring(table: Table, last: Monitoring | None) -> Monitoring:
    arms, plan = table.arms(table.primary), table.plan
    effects = {arm: effect for arm in range(1, len(plan.split)) if isinstance(effect := arms.effect(arm), Effect)}
    # With no planned effect, a sequence is tuned for one point of a rate, or 1% of any other metric.
    scale = 1 if table.primary.unit == "rate" or not arms.estimates[0] else arms.estimates[0].value
    interest = abs(plan.mde or RATE_MARGIN * scale)
    precision = min((interest / effect.std_error for effect in effects.values()), default=0.0)
    return monitor(table.evidence, plan, last, precision, enough=any(not arms.approximate(arm) for arm in effects))


def _savings(table: Table) -> Savings | None:
    evidence, metric = table.evidence, table.primary
    if table.plan.plain or metric.quantile or table.arms(metric).approximate(1):
        return None
    scope = scope_of(evidence, metric.key, table.scope)
    best, raw = table.arms(metric).estimates, unadjusted(evidence.observed[scope][metric.key].moments)
    variance, raw_variance = (sum(arm.variance or 0 for arm in arms if arm) for arms in (best, raw))
    if not 0 < variance < float("inf"):
        return None
    covariates, trigger = raw_variance / variance if best != raw else None, None
    if scope != "all" and (share := traffic_share(evidence, metric.key, scope)):
        everything = unadjusted(evidence.observed["all"][metric.key].moments)
        trigger = sum(arm.variance or 0 for arm in everything if arm) / raw_variance / share**2
    return Savings(trigger, covariates, _savings_in_words(trigger, covariates)) if trigger or covariates else None


def _savings_in_words(trigger: float | None, covariates: float | None) -> str:
    total = (trigger or 1) * (covariates or 1)
    parts = {"the trigger": trigger, "users' history": covariates}
    if total < NOTABLE:
        return f"Little was saved by {' and '.join(name for name, factor in parts.items() if factor)}."
    sources = " and ".join(f"{factor:,.1f} times from {name}" for name, factor in parts.items() if factor)
    if not (trigger and covariates):
        sources = "the saving comes from " + next(name for name, factor in parts.items() if factor)
    return f"A plain test would need {total:,.1f} times as many users for this precision: {sources}."
