"""Small interleaving logs, and every list that a method can show."""

from fractions import Fraction
from math import lcm

from analysis.pipeline import analyse_events
from assignment.plan import Interleaving, Plan
from tests.analysis.logs import as_files, click, event, search
from tiebreak_sdk.merging import merge

# A = a b c d and B = b e a f, drafted with the coins A, B, A (Radlinski, Kurup and Joachims, 2008).
DOCS, TEAMS = list("abecdf"), list("ABBAAB")


def exposure(user, seconds, search_id, teams=TEAMS, **fields):
    return event("exposure", user, seconds, experiment="duel", search_id=search_id, teams=list(teams), **fields)


def clicks(user, seconds, search_id, docs, dwell=60):
    return [click(user, seconds + 1 + n, search_id, doc, dwell_seconds=dwell) for n, doc in enumerate(docs)]


def impression(user, clicked="", seconds=0, query="shoes", docs=DOCS, teams=TEAMS, **fields):
    search_id = f"s{seconds}"
    shown = search(user, seconds, search_id, query, results=list(docs))
    return [exposure(user, seconds, search_id, teams, **fields), shown, *clicks(user, seconds, search_id, clicked)]


def fair(user, clicked="", seconds=0, query="shoes", **fields):
    """A owns a and B owns b, and they take turns to be first."""
    docs = "ab" if user % 2 else "ba"
    return impression(user, clicked, seconds, query, docs, docs.upper(), **fields)


def plan_of(rankers="AB", credit="satisfied_click", **changes):
    settings = Interleaving("team_draft", credit)
    return Plan(experiment="duel", split=dict.fromkeys(rankers, 1), interleaving=settings, **changes)


def analysed(events, folder, cutoff=None, **changes):
    return analyse_events(as_files(events, folder), plan_of(**changes), cutoff=cutoff)


def failed(result):
    return {check.check: check.message for check in result.health if not check.passed}


def every_list(rankings, k, method):
    """Each merged list, as many times as its probability asks."""
    found, waiting = [], [[]]
    while waiting:
        prefix, draws, chance = waiting.pop(), [], Fraction(1)

        def draw(n, prefix=prefix, draws=draws):
            nonlocal chance
            if len(draws) >= len(prefix):
                waiting.extend([*draws, other] for other in range(1, n))
            draws.append(prefix[len(draws)] if len(draws) < len(prefix) else 0)
            chance /= n
            return draws[-1]

        merged = merge(rankings, k, draw, method)
        found.append((merged, chance))
    copies = lcm(*(chance.denominator for _, chance in found))
    return [merged for merged, chance in found for _ in range(int(chance * copies))]


def served(user, merged, rankings, method, clicked):
    fields = {"results": merged.results, "rankings": rankings, "method": method}
    return impression(user, clicked, docs=merged.results, teams=merged.teams, **fields)
