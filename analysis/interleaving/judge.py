"""From an interleaving experiment's evidence to a result, with no state but the previous result."""

from msgspec.structs import replace

from analysis.interleaving import health
from analysis.interleaving.evidence import FIRST_PICKS, PAIRWISE, MergeEvidence
from analysis.interleaving.preferences import credit_effect, describe, enough
from analysis.interleaving.result import Merging, Preference
from analysis.interleaving.verdicts import verdicts, why_unavailable
from analysis.monitoring import is_frozen, monitor
from analysis.result import Monitoring, Result, SampleRatio
from analysis.stats.estimates import ALPHA, Effect, ratio
from analysis.stats.multiplicity import holm
from analysis.stats.sequential import ONE_LOOK
from assignment.plan import Plan

# With no planned effect, a sequence is tuned for a split of the credit of 51 to 49.
USUAL_LEAD = 0.02


def judge(evidence: MergeEvidence, plan: Plan, previous: Result | None = None) -> Result:
    """Past the plan's end the preferences stay as they were, unless the data proves invalid."""
    if previous and is_frozen(evidence, plan, previous.monitoring):
        monitoring, pairs = previous.monitoring, previous.interleaving
    else:
        monitoring = _monitoring(evidence, plan, previous.monitoring if previous else None)
        pairs = _preferences(evidence, plan, monitoring.critical or ONE_LOOK)
    checks = health.checks(evidence, plan)
    first_picks = health.balance_p(evidence, first=True)
    result = Result(
        experiment=plan.experiment,
        phase=plan.phase,
        control=plan.control,
        users=dict.fromkeys(plan.split, sum(evidence.users)),
        srm=SampleRatio(
            p_value=first_picks[0] if first_picks else None,
            passed=all(check.passed for check in checks if check.check in health.INVALIDATING),
            expected=dict.fromkeys(plan.split, 1 / len(plan.split)),
        ),
        verdicts={},
        metrics=[],
        health=checks,
        data=evidence.data,
        monitoring=monitoring,
        interleaving=pairs,
        merging=_merging(evidence, plan),
        definitions={},
    )
    return replace(result, verdicts=verdicts(result, evidence, plan))


def _monitoring(evidence: MergeEvidence, plan: Plan, last: Monitoring | None) -> Monitoring:
    effects = [effect for duel in evidence.duels if isinstance(effect := credit_effect(duel.moments), Effect)]
    precision = min((abs(plan.mde or USUAL_LEAD) / effect.std_error for effect in effects), default=0.0)
    return monitor(evidence, plan, last, precision, enough=any(enough(duel.moments) for duel in evidence.duels))


def _preferences(evidence: MergeEvidence, plan: Plan, critical: float) -> list[Preference]:
    pairs = [describe(duel, critical, plan.plain, evidence.method != PAIRWISE) for duel in evidence.duels]
    p_values = [1.0 if pair.p_value is None else pair.p_value for pair in pairs]
    return [
        replace(pair, unavailable=why_unavailable(evidence, duel.moments) or pair.unavailable)
        if pair.unavailable
        else _decided(pair, adjusted)
        for pair, duel, adjusted in zip(pairs, evidence.duels, p_values if plan.plain else holm(p_values), strict=True)
    ]


def _decided(pair: Preference, adjusted: float) -> Preference:
    leader = pair.a if (pair.credit or 0) > 0 else pair.b
    return replace(pair, adjusted_p_value=adjusted, preferred=leader if adjusted < ALPHA else None)


def _merging(evidence: MergeEvidence, plan: Plan) -> Merging:
    (traffic,) = evidence.observed["all"][plan.primary_metric].moments
    rate, lists = ratio(traffic, "numerator", "denominator"), evidence.lists
    return Merging(
        method=evidence.method,
        credit=evidence.credit,
        users=traffic.count,
        impressions=round(traffic.total("denominator")),
        differing=lists.differing / lists.compared if lists.compared else None,
        slots=_slots(evidence),
        satisfied_rate=rate.value if rate else None,
        satisfied_variance=rate.variance * rate.users if rate and rate.variance is not None else None,
    )


def _slots(evidence: MergeEvidence) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for duel in evidence.duels:
        if ranked := [slots for rank, slots in sorted(duel.slots.items()) if rank > FIRST_PICKS]:
            found.setdefault(duel.a, [slots.a for slots in ranked])
            found.setdefault(duel.b, [slots.b for slots in ranked])
    return found
