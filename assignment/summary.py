"""An experiment's plan, arranged for a page."""

from typing import Any

import msgspec

from assignment import conditions
from assignment.forms import METHODS, THRESHOLDS
from assignment.metrics import Metric
from assignment.models import Experiment


def plan_summary(experiment: Experiment) -> dict[str, Any]:
    plan = experiment.analysis_plan()
    metrics = {metric.key: metric for metric in plan.metrics}
    primary = metrics[plan.primary_metric]
    return {
        "interleaving": plan.interleaving,
        "method": METHODS[plan.interleaving.method] if plan.interleaving else "",
        "primary": primary,
        "mde": _amount(plan.mde, primary),
        "planned_users": plan.planned_users,
        "guardrails": [(metrics[each.metric], _amount(each.margin, metrics[each.metric])) for each in plan.guardrails],
        "whole_weeks": plan.whole_weeks,
        "extra": [metrics[key] for key in dict.fromkeys(experiment.design["extra_metrics"])],
        "trigger": plan.trigger,
        "clauses": conditions.parse(plan.trigger.condition or {}) if plan.trigger else [],
        "thresholds": [
            (THRESHOLDS[name][0], f"{value:,.6g}") for name, value in msgspec.structs.asdict(plan.thresholds).items()
        ],
    }


def _amount(size: float | None, metric: Metric) -> str:
    if size is None:
        return ""
    if metric.unit == "rate":
        return f"{100 * size:g} percentage point{'' if size == 0.01 else 's'}"
    return f"{size:g}" if metric.unit == "number" else f"{size:g} {metric.unit}"
