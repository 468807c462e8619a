"""Warnings that the arms differ in something that the treatment should not touch."""

from analysis.evidence import Evidence
from analysis.health.common import by_arm, level
from analysis.presentation.numbers import p_text
from analysis.result import Check
from analysis.stats.estimates import ratio
from analysis.stats.heterogeneity import same_ratio_p
from assignment.plan import Plan

FEWEST_USERS = 100
# With millions of users, a gap in logging that is too small to move a metric is still significant.
SMALLEST_GAP = 0.005
MANY_ORPHANS = 0.1
UNEVEN_LOGGING = "uneven_logging"
# Gaps in the share of clicks that no ranker causes, and that move satisfied clicks by more than a ranker does.
GROSS_GAPS = (("inferred_dwells", "no reported dwell time", 0.25), ("orphan_clicks", "no search", 0.1))
BEFORE_EXPOSURE = (
    ("the share of users seen before", "known", "users", ".1%"),
    ("searches per user", "earlier_searches", "users", ",.2f"),
    ("the satisfied click rate", "earlier_satisfied", "earlier_searches", ".1%"),
)


def imbalance_before_exposure(evidence: Evidence, plan: Plan) -> Check | None:
    if not _total(evidence, "known") or not _enough(evidence):
        return None
    for words, numerator, denominator, style in BEFORE_EXPOSURE:
        if found := _uneven(evidence, plan, numerator, denominator, style):
            message = (
                f"Before their first exposure, the arms already differed in {words}: {found}. Check that exposures are "
                "logged before the variant can act, and that no earlier experiment split users in the same way."
            )
            return Check("imbalance_before_exposure", False, message)
    return Check("imbalance_before_exposure", True, "The arms were alike before their first exposure.")


def orphan_clicks(evidence: Evidence, plan: Plan) -> Check | None:
    if not (orphans := _total(evidence, "orphan_clicks")):
        return None
    advice = "Check that searches are logged, and that each click carries its search's search_id."
    if found := _uneven(evidence, plan, "orphan_clicks", "clicks", ".1%"):
        message = f"Clicks with no search, as a share of those with one, differ by arm: {found}. {advice}"
        return Check("orphan_clicks", False, message)
    share = orphans / (orphans + _total(evidence, "clicks"))
    found = f"{share:.1%} of clicks belong to no search and are not counted"
    if share > MANY_ORPHANS:
        return Check("orphan_clicks", False, f"{found}. {advice}")
    return Check("orphan_clicks", True, f"{found}{_no_gap(evidence)}.")


def inferred_dwell(evidence: Evidence, plan: Plan) -> Check | None:
    inferred, clicks = _total(evidence, "inferred_dwells"), _total(evidence, "clicks")
    if not inferred or not clicks:
        return None
    if found := _uneven(evidence, plan, "inferred_dwells", "clicks", ".1%"):
        message = (
            f"The share of clicks with no reported dwell time differs by arm: {found}. Satisfied clicks depend on it, "
            "so check that every arm reports dwell in the same way."
        )
        return Check("inferred_dwell", False, message)
    message = f"Dwell time was inferred for {inferred / clicks:.1%} of clicks{_no_gap(evidence)}."
    return Check("inferred_dwell", True, message)


def uneven_logging(evidence: Evidence, plan: Plan) -> Check | None:
    for column, words, gap in GROSS_GAPS:
        if _total(evidence, column) and (found := _uneven(evidence, plan, column, "clicks", ".1%", gap)):
            message = (
                f"The arms are logged too differently to compare. Clicks with {words}, against all counted clicks: "
                f"{found}. Log every arm in the same way."
            )
            return Check(UNEVEN_LOGGING, False, message)
    return None


def _no_gap(evidence: Evidence) -> str:
    return ", with no clear gap between the arms" if len(evidence.users) > 1 else ""


def _total(evidence: Evidence, column: str) -> int:
    return round(sum(arm.total(column) for arm in evidence.diagnostics))


def _enough(evidence: Evidence) -> bool:
    return len(evidence.users) > 1 and all(arm.count >= FEWEST_USERS for arm in evidence.diagnostics)


def _uneven(
    evidence: Evidence, plan: Plan, numerator: str, denominator: str, style: str, gap: float = SMALLEST_GAP
) -> str | None:
    """Each arm's ratio in words, if they differ."""
    p_value = same_ratio_p(evidence.diagnostics, numerator, denominator) if _enough(evidence) else None
    if p_value is None or p_value >= level(evidence):
        return None
    estimates = zip(plan.split, (ratio(arm, numerator, denominator) for arm in evidence.diagnostics), strict=True)
    values = {variant: estimate.value for variant, estimate in estimates if estimate}
    if max(values.values()) - min(values.values()) < gap:
        return None
    return f"{by_arm(values, values.values(), style)} ({p_text(p_value)})"
