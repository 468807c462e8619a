"""What a forecast must be told, and the part of a plan that its profile depends on."""

from analysis.planning.question import Question
from assignment.plan import Plan
from ingest.errors import InputError

NO_HISTORY = "There is too little history to plan from: it takes searches on two days or more. Give a baseline instead."


def assumed_rate(plan: Plan, question: Question) -> float | None:
    """The trigger rate to assume. There is none with no trigger, or with a rule that history can be tested by."""
    if plan.trigger is None or (plan.trigger.kind == "rule" and question.baseline is None):
        return None
    if question.trigger_rate is None:
        raise InputError("Give the trigger rate: the share of searches that the change will affect, such as 0.2.")
    return question.trigger_rate


def profiled(plan: Plan) -> Plan:
    """Without the effect, the split and the margins, so that plans that differ only in those share a profile."""
    keys = {plan.primary_metric, *(guardrail.metric for guardrail in plan.guardrails)}
    return Plan(
        experiment="",
        split={"all": 1},
        primary_metric=plan.primary_metric,
        guardrails=(),
        metrics=tuple(metric for metric in plan.metrics if metric.key in keys),
        trigger=plan.trigger,
        thresholds=plan.thresholds,
        plain=plan.plain,
    )
