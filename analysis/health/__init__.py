"""Checks that the data can be trusted. A failed one says what to look at next."""

from analysis.evidence import Evidence
from analysis.health import arms, fading, losses, records
from analysis.health.split import sample_ratio, sample_ratio_checks
from analysis.result import Check, SampleRatio, Scope
from assignment.plan import Plan

__all__ = ["INVALIDATING", "WITHHOLDING", "checks", "sample_ratio"]

INVALIDATING = ("sample_ratio", "multiple_variants")
# These hold back `ship` and `stop`. The failure of any other check is a warning.
WITHHOLDING = (arms.UNEVEN_LOGGING, records.POSITIONS, records.REPEATED_USERS, losses.LOST_EVENTS, losses.NO_SEARCHES)


def checks(evidence: Evidence, plan: Plan, srm: SampleRatio, scope: Scope) -> list[Check]:
    """Those that have something to check, the invalidating ones first."""
    found = [
        *sample_ratio_checks(evidence, plan, srm),
        records.multiple_variants(evidence),
        records.unknown_variants(evidence, plan),
        records.rejected_events(evidence),
        records.ranks(evidence, plan),
        records.stale_data(evidence, plan),
        arms.imbalance_before_exposure(evidence, plan),
        arms.uneven_logging(evidence, plan),
        arms.orphan_clicks(evidence, plan),
        arms.inferred_dwell(evidence, plan),
        fading.fading_effect(evidence, plan, scope),
        records.bots(evidence),
        *evidence.checks,
    ]
    return [check for check in found if check]
