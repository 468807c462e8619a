"""Which searches the verdict rests on, and when a trigger cannot be trusted to choose them."""

from dataclasses import dataclass

from analysis.evidence import Evidence, Observed
from analysis.result import Monitoring, Scope
from analysis.stats.estimates import Effect, Estimate, difference, ratio
from assignment.plan import Plan

FALLBACK_P = 0.001
# A fallback is for good, so it waits for enough users to trust so small a p-value.
FEWEST_TRIGGERED_USERS = 100
FEWEST_USERS_FOR_COVERAGE = 10
NARROWEST_FIRST: tuple[Scope, ...] = ("search", "user", "all")

NOT_LOGGED = "No search logged what the trigger needs, so all traffic is analysed."
UNEVEN_LOGGING = (
    "The variants log what the trigger needs on different shares of their searches, so all traffic is analysed. "
    "Log it in the same way in every variant."
)
SPILLOVER = {
    ("triggered_searches", "users"): "how many triggered searches people make",
    ("later_searches", "users"): "how many untriggered searches people make afterwards",
    ("later_satisfied", "later_searches"): "how well people's later, untriggered searches go",
}


@dataclass(frozen=True)
class Choice:
    scope: Scope
    fallback: str | None = None
    held: bool = False


def choose_scope(evidence: Evidence, plan: Plan, last: Monitoring | None) -> Choice:
    if plan.plain or not plan.trigger or evidence.observed.keys() == {"all"}:
        return Choice("all")
    if last and last.held_scope == "all":
        return Choice("all", last.fallback, held=True)
    if evidence.diagnostics:
        if min(evidence.users) >= FEWEST_USERS_FOR_COVERAGE and _logged_unevenly(evidence):
            return Choice("all", UNEVEN_LOGGING, held=True)
        if _total(evidence, "searches") and not _total(evidence, "flagged_searches", "triggered_searches"):
            return Choice("all", NOT_LOGGED)
    if last and last.held_scope:
        return Choice(last.held_scope, last.fallback, held=True)
    return _spillover(evidence) or Choice("search")


def _logged_unevenly(evidence: Evidence) -> bool:
    if not _differs(evidence, "flagged_searches", "searches"):
        return False
    never_false = _total(evidence, "flagged_searches") == _total(evidence, "triggered_searches")
    if not (never_false and all(arm.total("flagged_searches") for arm in evidence.diagnostics)):
        return True
    # Where only true is logged, a variant moves that share by changing how much people search. It cannot move who
    # reaches a first triggered search, so that is what tells uneven logging apart.
    arms = zip(evidence.triggered_users or evidence.users, evidence.users, strict=True)
    return _any_apart(*(Estimate(hit / users, hit * (users - hit) / users**3, users) for hit, users in arms))


def _spillover(evidence: Evidence) -> Choice | None:
    if not evidence.diagnostics or min(evidence.triggered_users or evidence.users) < FEWEST_TRIGGERED_USERS:
        return None
    for columns, what in SPILLOVER.items():
        if _differs(evidence, *columns):
            reason = (
                f"A variant changes {what}, so the verdict counts all that they do from their first triggered search."
            )
            return Choice("user", reason, held=True)
    return None


def _differs(evidence: Evidence, numerator: str, denominator: str) -> bool:
    return _any_apart(*(ratio(arm, numerator, denominator) for arm in evidence.diagnostics))


def _any_apart(control: Estimate | None, *others: Estimate | None) -> bool:
    for other in others:
        if control and other and abs(control.value - other.value) > 1e-9:
            effect = difference(control, other)
            # With no variance, each arm is all one way.
            if not isinstance(effect, Effect) or effect.p_value < FALLBACK_P:
                return True
    return False


def _total(evidence: Evidence, *columns: str) -> int:
    return round(sum(arm.total(column) for arm in evidence.diagnostics for column in columns))


def scope_of(evidence: Evidence, metric: str, wanted: Scope) -> Scope:
    """The narrowest scope that the metric has, from the wanted one on."""
    wider = NARROWEST_FIRST[NARROWEST_FIRST.index(wanted) :]
    return next(scope for scope in wider if metric in evidence.observed.get(scope, {}))


def size(observed: Observed) -> float:
    """The total of a metric's denominator over the arms."""
    return sum(arm.total("denominator") for arm in observed.moments)


def traffic_share(evidence: Evidence, metric: str, scope: Scope) -> float | None:
    """The scope's share of the metric's denominator."""
    everything = evidence.observed.get("all", {}).get(metric)
    return size(evidence.observed[scope][metric]) / size(everything) if everything and size(everything) else None


def trigger_rate(evidence: Evidence, plan: Plan) -> float | None:
    if not plan.trigger or plan.plain:
        return None
    if evidence.diagnostics:
        searches = _total(evidence, "searches")
        return _total(evidence, "triggered_searches") / searches if searches else None
    triggered = evidence.observed.get("search", {})
    per_search = (metric.key for metric in plan.metrics if metric.denominator == "searches" and metric.key in triggered)
    return next((traffic_share(evidence, key, "search") for key in per_search), None)
