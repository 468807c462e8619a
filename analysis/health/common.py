"""What the checks share: their level, and how they name the arms."""

from collections.abc import Iterable

from analysis.evidence import Evidence
from analysis.stats.sample_ratio import ONE_LOOK_P, REPEATED_LOOKS_P
from assignment.plan import Plan


def level(evidence: Evidence) -> float:
    return REPEATED_LOOKS_P if evidence.cutoff else ONE_LOOK_P


def by_arm(variants: Iterable[str], values: Iterable[float], style: str = ",") -> str:
    return ", ".join(f"{variant} {value:{style}}" for variant, value in zip(variants, values, strict=True))


def deciding(plan: Plan) -> set[str]:
    return {plan.primary_metric, *(guardrail.metric for guardrail in plan.guardrails)}
