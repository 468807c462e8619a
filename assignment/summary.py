"""An experiment's plan, arranged for a page."""

import json
from typing import Any

import msgspec

from assignment import conditions
from assignment.forms import THRESHOLDS
from assignment.metrics import Metric
from assignment.models import Experiment
from assignment.plan import Plan


def plan_summary(experiment: Experiment) -> dict[str, Any]:
    plan = experiment.analysis_plan()
    metrics = {metric.key: metric for metric in plan.metrics}
    primary = metrics[plan.primary_metric]
    return {
        "variants": _variants(experiment, plan),
        "traffic": f"{experiment.design['traffic']:g}",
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


def _variants(experiment: Experiment, plan: Plan) -> list[dict[str, Any]]:
    total = sum(plan.split.values())
    buckets = [f"{start:,}–{end - 1:,}" for start, end in experiment.ranges] or [""] * len(plan.split)
    return [
        {
            "key": variant["key"],
            "share": f"{100 * plan.split[variant['key']] / total:.4g}%",
            "buckets": span,
            "params": json.dumps(variant["params"], ensure_ascii=False) if variant["params"] else "",
        }
        for variant, span in zip(experiment.design["variants"], buckets, strict=True)
    ]


def _amount(size: float | None, metric: Metric) -> str:
    if size is None:
        return ""
    if metric.unit == "rate":
        return f"{100 * size:g} percentage point{'' if size == 0.01 else 's'}"
    return f"{size:g}" if metric.unit == "number" else f"{size:g} {metric.unit}"
