"""Checks that the lists were merged fairly and logged so that they can be read."""

from analysis.health import arms, records
from analysis.health.common import level
from analysis.interleaving.evidence import ALL_SLOTS, FIRST_PICKS, PAIRWISE, MergeEvidence
from analysis.interleaving.preferences import flip_p
from analysis.presentation.numbers import counted, p_text
from analysis.result import Check
from assignment.plan import Plan

# The failure of any other check is a warning.
INVALIDATING = ("first_picks", "slot_balance", records.POSITIONS, "shifted_results")
KNOWN_METHODS = ("team_draft", "competitive_pairs", PAIRWISE)
FEW_DIFFER = 0.01
MANY_SHIFTED = 0.25
ADVICE = (
    "Blind clicks would favour one ranker. Check that each user and query gets its own fair coins, that a result has "
    "no owner once a ranker has run out, and that every search is logged whoever came first."
)


def checks(evidence: MergeEvidence, plan: Plan) -> list[Check]:
    found = [
        _balance(evidence, "first_picks", first=True),
        _balance(evidence, "slot_balance", first=False),
        _positions(evidence),
        _shifted(evidence),
        _differing(evidence),
        _methods(evidence),
        _unknown_teams(evidence, plan),
        _fit(evidence),
        records.rejected_events(evidence),
        records.stale_data(evidence, plan),
        arms.orphan_clicks(evidence, plan),
        arms.inferred_dwell(evidence, plan) if evidence.credit == "satisfied_click" else None,
        records.bots(evidence),
    ]
    return [check for check in found if check]


def balance_p(evidence: MergeEvidence, first: bool) -> tuple[float, str] | None:
    """The least even count in words, and its p-value, corrected for all the counts of both balance checks."""
    counts = [(duel, rank, slots) for duel in evidence.duels for rank, slots in duel.slots.items() if slots.a + slots.b]
    tests = [
        (flip_p(slots.a - slots.b, slots.squares), f"{_place(rank)}: {duel.a} {slots.a:,}, {duel.b} {slots.b:,}")
        for duel, rank, slots in counts
        if (rank == FIRST_PICKS) == first
    ]
    if not tests:
        return None
    p_value, words = min(tests)
    # Half of the level goes to the first picks, and half to the slots.
    return min(1.0, p_value * 2 * len(tests)), words


def _place(rank: int) -> str:
    return {FIRST_PICKS: "first picks", ALL_SLOTS: "slots at all ranks"}.get(rank, f"slots at rank {rank}")


def _balance(evidence: MergeEvidence, name: str, first: bool) -> Check | None:
    if not (found := balance_p(evidence, first)):
        return None
    p_value, words = found
    if p_value < level(evidence):
        return Check(name, False, f"The rankers did not get equal {words} ({p_text(p_value)}). {ADVICE}")
    even = "picked first equally often" if first else "own equal shares of the slots, at each rank and in all"
    return Check(name, True, f"The rankers {even}, within chance.")


def _positions(evidence: MergeEvidence) -> Check | None:
    """Counted from 0, each click that only its position places goes to the owner above, which reverses the lead."""
    clicks = sum(arm.total("clicks") for arm in evidence.diagnostics)
    return records.positions(evidence.zero_positions, clicks, decisive=evidence.by_position >= records.FEWEST_ZEROS)


def _shifted(evidence: MergeEvidence) -> Check | None:
    lists = evidence.lists
    if lists.shifted <= MANY_SHIFTED * lists.logged:
        return None
    message = (
        f"{lists.shifted / lists.logged:.0%} of searches have one or two results more or fewer than teams. A result "
        "added or removed after merging gives the clicks below it to the wrong ranker. Give each shown result a team, "
        "or null, or log the merged list as the exposure's results."
    )
    return Check("shifted_results", False, message)


def _differing(evidence: MergeEvidence) -> Check | None:
    lists = evidence.lists
    if not lists.compared:
        return None
    share = lists.differing / lists.compared
    found = f"The rankers' lists differ on {share:.1%} of searches."
    if share >= FEW_DIFFER:
        return Check("rankers_differ", True, found)
    if not share and evidence.method == "team_draft":
        return Check("rankers_differ", True, "The rankers' lists are the same on every search, so this is an A/A run.")
    return Check("rankers_differ", False, f"{found} Only those tell them apart: check that each is the ranker meant.")


def _methods(evidence: MergeEvidence) -> Check | None:
    methods = evidence.lists.methods
    if len(methods) < 2 and evidence.method in KNOWN_METHODS:
        return None
    found = "The searches were merged by " + ", ".join(f"{name} ({count:,})" for name, count in methods.items())
    if len(methods) > 1 and PAIRWISE in methods:
        kept = "those merged by it" if evidence.method == PAIRWISE else "the others"
        outcome = f"Pairwise preference has credit of its own kind, so only {kept} count."
    else:
        outcome = "All are credited by their owners, as in team draft."
    return Check("methods", False, f"{found}. {outcome} Use one of {', '.join(KNOWN_METHODS)} throughout.")


def _unknown_teams(evidence: MergeEvidence, plan: Plan) -> Check | None:
    if not (count := evidence.lists.unknown_team):
        return None
    message = (
        f"Left out for a team that is not in the plan: {counted(count, 'impression{s}')}. "
        f"Check the names in teams against {', '.join(plan.split)}."
    )
    return Check("unknown_teams", False, message)


def _fit(evidence: MergeEvidence) -> Check | None:
    lists, sentences = evidence.lists, []
    if lists.unreadable:
        sentences.append(
            f"Left out: {counted(lists.unreadable, 'impression{s}')} whose exposure has more or fewer teams than "
            "results, or lacks the rankings and results that pairwise preference needs."
        )
    if lists.misfit:
        sentences.append(
            f"In {counted(lists.misfit, 'impression{s}')} the search has more or fewer results than teams. They are "
            "matched from the top, which is wrong if results were added or removed after merging."
        )
    if evidence.unplaced:
        sentences.append(
            f"Nobody is credited for {counted(evidence.unplaced, 'chosen result{s}')} with no position and no place in "
            "the logged results."
        )
    advice = "Log the merged list as the exposure's results, with one team for each."
    return Check("teams_fit", False, " ".join([*sentences, advice])) if sentences else None
