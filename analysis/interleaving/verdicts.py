"""The decision on each challenger against the incumbent, and its reason in plain words."""

from analysis.comparisons import ENOUGH_USERS, ENOUGH_WITH_EVENT
from analysis.interleaving.evidence import MergeEvidence
from analysis.interleaving.health import INVALIDATING
from analysis.interleaving.preferences import count, enough, flipped
from analysis.interleaving.result import Preference
from analysis.presentation import numbers
from analysis.result import Comparison, Result, Verdict
from analysis.stats.moments import Moments
from analysis.verdicts import too_short
from assignment.plan import Plan

NEXT_STEP = "This is a preference, not the size of a gain: the next step is an A/B test."
SAME_LISTS = "the rankers gave the same list on every search"
CREDITS = {"satisfied_click": "a satisfied click", "click": "a click"}


def verdicts(result: Result, evidence: MergeEvidence, plan: Plan) -> dict[str, Verdict]:
    fault = next((check.message for check in result.health if check.check in INVALIDATING and not check.passed), None)
    moments = {duel.b: duel.moments for duel in evidence.duels if duel.a == plan.control}
    return {
        pair.b: Verdict("invalid", fault) if fault else _verdict(flipped(pair), moments[pair.b], result, plan)
        for pair in result.interleaving
        if pair.a == plan.control and pair.b in moments
    }


def why_unavailable(evidence: MergeEvidence, moments: Moments) -> str | None:
    """A cause that lies deeper than the lack of credit."""
    if not moments.count:
        left_out = evidence.lists.logged > 0
        return "no search with both rankers could be read" if left_out else "no interleaved search has been counted"
    if evidence.lists.compared == evidence.lists.logged > 0 == evidence.lists.differing:
        return SAME_LISTS
    if not count(moments, "clicked"):
        if evidence.unplaced:
            return "no chosen result has a position, or a place in the logged results"
        return f"no result has had {CREDITS.get(evidence.credit, f'an event of type {evidence.credit}')}"
    return None


def _verdict(pair: Preference, moments: Moments, result: Result, plan: Plan) -> Verdict:
    """`a` is the challenger here."""
    monitoring = result.monitoring
    if pair.unavailable:
        reason = f"{pair.a} and {pair.b} cannot be compared: {pair.unavailable}."
        return Verdict("no_gain" if monitoring.ended_at else "keep_running", reason)
    over, lead = monitoring.ended_at or monitoring.method == "one_look", _lead(pair)
    few = (
        [] if enough(moments) else [f"A verdict needs {ENOUGH_USERS} users, {ENOUGH_WITH_EVENT} of them giving credit."]
    )
    if result.merging and result.merging.differing == 0:
        found = "That is chance, or a fault in logging" if pair.preferred else "As it should be, neither is preferred"
        return Verdict("no_gain" if over else "keep_running", f"In this A/A run, {lead}. {found}: {SAME_LISTS}.")
    if pair.preferred is None:
        state = f"Users showed no clear preference: {lead}." if over else f"There is no clear preference yet: {lead}."
        chance = (
            ["With this many pairs, that could still be chance."] if pair.ci and pair.ci[0] * pair.ci[1] > 0 else []
        )
        return Verdict("no_gain" if over else "keep_running", " ".join([state, *chance, *few]))
    found = f"Users prefer {pair.preferred} to {pair.b if pair.preferred == pair.a else pair.a}: {lead}."
    if missing := few + (too_short(monitoring, plan) if pair.preferred == pair.a else []):
        return Verdict("no_gain" if monitoring.ended_at else "keep_running", " ".join([found, *missing]))
    if pair.preferred == pair.b:
        return Verdict("stop", f"{found} This is a preference, not the size of a loss, but it earns no A/B test.")
    return Verdict("ship", f"{found} {NEXT_STEP}")


def _lead(pair: Preference) -> str:
    written = numbers.format_for(Comparison(ci=pair.ci), "rate")
    return f"{pair.a}'s lead over {pair.b} in credit is {written.delta(pair.credit)} ({written.interval(pair.ci)})"
