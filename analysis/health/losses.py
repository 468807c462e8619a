"""Checks on events that never reached the analysis, which only their reader can count."""

from collections import Counter

from analysis.health.common import deciding
from analysis.result import Check
from assignment.metrics import BUILT_IN
from assignment.plan import Plan
from ingest.fields import OWN_TYPES, type_group

LOST_EVENTS, NO_SEARCHES = "lost_events", "no_searches"
LARGE_SHARE = 0.05
FEWEST = 10


def lost_events(rejected: Counter[str], kept: Counter[str], plan: Plan) -> Check | None:
    """Both are counts by type. A few rows in a hundred can be most of the clicks, so each type is judged alone too."""
    lost, left = _by_group(rejected), _by_group(kept)
    counts = {f"{name} events": (lost[name], left[name]) for name in sorted(lost) if name}
    if not _decided_by_own_events(plan):
        counts.pop(f"{OWN_TYPES} events", None)
    counts["rows"] = lost.total(), left.total()
    for what, (bad, good) in counts.items():
        if bad >= FEWEST and bad > LARGE_SHARE * (bad + good):
            message = (
                f"No verdict is given, as {bad / (bad + good):.0%} of the {what} ({bad:,}) were rejected, and the rest "
                "may be biased. Mend those rows, or remove them if they are no part of the experiment."
            )
            return Check(LOST_EVENTS, False, message)
    return None


def no_searches(kept: Counter[str]) -> Check | None:
    if kept["search"]:
        return None
    types = ", ".join(f"{name!r:.40} ({count:,})" for name, count in kept.most_common(20))
    message = (
        f"No event has the type 'search'. The types are {types}. "
        'If one of them is the search, say so in a mapping: {"events": {"NAME": "search"}}.'
    )
    return Check(NO_SEARCHES, False, message)


def _by_group(counts: Counter[str]) -> Counter[str]:
    groups: Counter[str] = Counter()
    for name, count in counts.items():
        groups[type_group(name)] += count
    return groups


def _decided_by_own_events(plan: Plan) -> bool:
    if plan.interleaving:
        return plan.interleaving.credit not in ("satisfied_click", "click")
    return not deciding(plan) <= BUILT_IN.keys()
