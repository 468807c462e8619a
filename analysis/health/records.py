"""Checks on what was logged and what had to be left out."""

from datetime import timedelta

from analysis.evidence import Evidence
from analysis.health.common import deciding
from analysis.presentation.numbers import counted
from analysis.result import Check
from assignment.plan import Plan

TOLERATED_SHARE = 0.01
MANY_BOTS = 0.05
REPEATED_USERS = "repeated_users"
POSITIONS = "positions"
BY_RANK = {"first_click_rank", "mean_reciprocal_rank"}
FEWEST_ZEROS = 10
STALE_AFTER = timedelta(hours=24)


def multiple_variants(evidence: Evidence) -> Check | None:
    count = evidence.data.multi_variant_users
    exposed = count + sum(evidence.users)
    if not count:
        return Check("multiple_variants", True, "No user was in several variants.") if exposed else None
    found = f"Left out for being in several variants: {counted(count, 'user{s}')} ({count / exposed:.2%})."
    if count <= TOLERATED_SHARE * exposed:
        return Check("multiple_variants", True, f"{found} Up to {TOLERATED_SHARE:.0%} is tolerated.")
    advice = "Check that a user keeps one id, and that the split and its salt did not change during the experiment."
    return Check("multiple_variants", False, f"{found} Above {TOLERATED_SHARE:.0%}, the rest may be biased. {advice}")


def unknown_variants(evidence: Evidence, plan: Plan) -> Check | None:
    if not (count := evidence.data.unknown_variant_users):
        return None
    message = (
        f"Left out for a variant that is not in the plan: {counted(count, 'user{s}')}. "
        f"Check the names in the exposures against {', '.join(plan.split)}."
    )
    return Check("unknown_variants", False, message)


def rejected_events(evidence: Evidence) -> Check | None:
    return rejected_share(evidence.data.rejected, evidence.data.events)


def rejected_share(count: int, kept: int) -> Check | None:
    if not count or (share := count / (count + kept)) <= TOLERATED_SHARE:
        return None
    message = (
        f"{share:.1%} of the events ({count:,}) were rejected. If they fall on one arm or one type of event, the "
        "effects are biased: read the reasons given for them, and mend those rows."
    )
    return Check("rejected_events", False, message)


def ranks(evidence: Evidence, plan: Plan) -> Check | None:
    arms = [arm for arm in evidence.diagnostics if "zero_positions" in arm.names]
    zeros = round(sum(arm.total("zero_positions") for arm in arms))
    return positions(zeros, sum(arm.total("clicks") for arm in arms), decisive=bool(BY_RANK & deciding(plan)))


def positions(zeros: int, clicks: float, decisive: bool) -> Check | None:
    """`decisive` says whether the verdict rests on positions."""
    if zeros < FEWEST_ZEROS or zeros <= TOLERATED_SHARE * clicks:
        return None
    message = (
        f"Positions seem to be counted from 0: {zeros:,} clicks have position 0. Every click counts, but the others "
        f"are read one place too high, so {'no verdict is given' if decisive else 'the metrics of rank are wrong'}. "
        "Count positions from 1, or read a file with --position-base 0."
    )
    return Check(POSITIONS if decisive else "zero_positions", False, message)


def stale_data(evidence: Evidence, plan: Plan) -> Check | None:
    if evidence.cutoff is None or evidence.last_event is None or plan.stopped_at or plan.paused:
        return None
    if evidence.cutoff - evidence.last_event <= STALE_AFTER:
        return Check("stale_data", True, "Events have arrived in the last day.")
    message = (
        f"The newest event is from {evidence.last_event:%Y-%m-%d %H:%M %Z}, over a day before this refresh. "
        "Check that the service still sends events, and that its key has not been revoked."
    )
    return Check("stale_data", False, message)


def bots(evidence: Evidence) -> Check | None:
    if not (count := evidence.data.bots):
        return None
    share = count / (count + sum(evidence.users))
    found = f"Left out as bots, by a rule blind to the arm: {counted(count, 'user{s}')} ({share:.2%})."
    if count == 1 or share <= MANY_BOTS:
        return Check("bots", True, found)
    return Check("bots", False, f"{found} That is many: check whether several people share one user id.")
