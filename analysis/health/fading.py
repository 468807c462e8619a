"""An effect that shrinks as users grow used to the change."""

from analysis.evidence import Evidence
from analysis.health.common import level
from analysis.presentation.numbers import format_for, p_text
from analysis.result import Check, Comparison, Scope
from analysis.stats.estimates import ALPHA, Effect, Estimate, difference, ratio
from analysis.stats.heterogeneity import ratio_gap
from assignment.plan import Plan

EARLY = ("early_numerator", "early_denominator")
LATE = ("late_numerator", "late_denominator")
FEWEST_USERS = 300


def fading_effect(evidence: Evidence, plan: Plan, scope: Scope) -> Check | None:
    """Compares the same users' first three days with their later ones, so that who joined when plays no part."""
    arms = evidence.ageing.get(scope, {}).get(plan.primary_metric)
    if not arms or any(arm.count < FEWEST_USERS for arm in arms):
        return None
    metric = next(metric for metric in plan.metrics if metric.key == plan.primary_metric)
    control, tested = arms[0], False
    for variant, arm in list(zip(plan.split, arms, strict=True))[1:]:
        early = _effect(ratio(control, *EARLY), ratio(arm, *EARLY))
        drop = _effect(ratio_gap(control, EARLY, LATE), ratio_gap(arm, EARLY, LATE))
        if early is None or drop is None:
            continue
        tested = True
        # Only a drop towards zero counts, so the test is one-sided.
        if early.p_value < ALPHA and early.delta * drop.delta > 0 and drop.p_value / 2 < level(evidence):
            written = format_for(Comparison(ci=early.interval()), metric.unit).delta
            message = (
                f"The effect of {variant} on {metric.label} fades: {written(early.delta)} in a user's first three "
                f"days, {written(early.delta - drop.delta)} after ({p_text(drop.p_value / 2)}). It may be novelty: "
                "take the later figure as the lasting one, or run for longer."
            )
            return Check("fading_effect", False, message)
    return Check("fading_effect", True, "No sign that the effect fades with time since exposure.") if tested else None


def _effect(control: Estimate | None, treatment: Estimate | None) -> Effect | None:
    effect = difference(control, treatment) if control and treatment else None
    return effect if isinstance(effect, Effect) else None
