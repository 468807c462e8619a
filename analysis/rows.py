"""The table of results: every metric of every variant, with what is significant, safe or harmed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from msgspec.structs import asdict, replace

from analysis.comparisons import Arms
from analysis.evidence import Evidence
from analysis.result import Comparison, MetricRow, Overall, Role, Safety, Scope
from analysis.scopes import scope_of, traffic_share
from analysis.stats.estimates import ALPHA
from analysis.stats.multiplicity import false_discovery, holm
from assignment.metrics import HEADLINE, Metric
from assignment.plan import Plan

RATE_MARGIN = 0.01
# While intervals are approximate, harm needs this many users in each arm and ten times the usual evidence.
FEWEST_USERS_FOR_HARM = 30
APPROXIMATE_ALPHA = ALPHA / 10
TRIGGERED_USERS = "users with a triggered search"


def direction(metric: Metric) -> int:
    """The sign of a change for the better. Whoever decides by a neutral metric wants more of it."""
    return -1 if metric.better == "lower" else 1


def safety_view(row: MetricRow) -> Comparison:
    """Safety is judged where spillover shows."""
    return row.user_scope or row


def excludes_loss(found: Comparison, sign: int, size: float | None) -> bool:
    return found.ci is not None and all(bound * sign > -(size or 0) for bound in found.ci)


def _may_be_offset(row: MetricRow, sign: int) -> bool:
    """Whether a loss on later searches could cancel the gain on triggered ones, which scope `user` would hide."""
    later = row.later_searches
    if later is None or excludes_loss(safety_view(row), sign, 0):
        return False
    return later.approximate or not excludes_loss(later, sign, row.margin)


@dataclass(frozen=True)
class Table:
    evidence: Evidence
    plan: Plan
    scope: Scope
    _arms: dict[tuple[str, Scope], Arms] = field(default_factory=dict)

    @property
    def primary(self) -> Metric:
        return next(metric for metric in self.plan.metrics if metric.key == self.plan.primary_metric)

    def arms(self, metric: Metric, scope: Scope | None = None) -> Arms:
        scope = scope_of(self.evidence, metric.key, scope or self.scope)
        if (metric.key, scope) not in self._arms:
            users = "users" if scope == "all" else TRIGGERED_USERS
            self._arms[metric.key, scope] = Arms(self.plan, metric, self.evidence.observed[scope][metric.key], users)
        return self._arms[metric.key, scope]

    def rows(self, critical: float) -> list[MetricRow]:
        places = [(metric, arm) for metric in self.plan.metrics for arm in range(1, len(self.plan.split))]
        rows = [self._row(metric, arm, critical) for metric, arm in places]
        views = [
            _View(view, row.role, direction(metric), view is row, self._fewest_users(metric, arm))
            for row, (metric, arm) in zip(rows, places, strict=True)
            for view in (row, row.user_scope)
            if view
        ]
        corrected = iter(_corrected(views, self.plan.plain))
        return [
            _with_safety(next(corrected), next(corrected) if row.user_scope else None, row, metric)
            for row, (metric, _) in zip(rows, places, strict=True)
        ]

    def _fewest_users(self, metric: Metric, arm: int) -> int:
        moments = self.arms(metric).observed.moments
        return min(moments[0].count, moments[arm].count)

    def _row(self, metric: Metric, arm: int, critical: float) -> MetricRow:
        scope, arms = scope_of(self.evidence, metric.key, self.scope), self.arms(metric)
        found = arms.compare(arm, critical)
        return MetricRow(
            **asdict(found),
            metric=metric.key,
            variant=list(self.plan.split)[arm],
            scope=scope,
            role=self._role(metric),
            margin=self._margin(metric),
            cap=arms.observed.cap,
            overall=None if scope == "all" or metric.quantile else self._overall(found, metric, scope),
            user_scope=self.arms(metric, "user").compare(arm, critical) if scope == "search" else None,
            later_searches=self._later(metric, arm, critical) if scope == "search" else None,
            all_traffic=None if scope == "all" else self._all_traffic(metric, arm, critical),
        )

    def _all_traffic(self, metric: Metric, arm: int, critical: float) -> Comparison | None:
        featured = self._role(metric) != "secondary" or metric.key in HEADLINE
        if not (featured and metric.key in self.evidence.observed.get("all", {})):
            return None
        return self.arms(metric, "all").compare(arm, critical)

    def _later(self, metric: Metric, arm: int, critical: float) -> Comparison | None:
        observed = self.evidence.observed.get("later", {}).get(metric.key)
        if observed is None:
            return None
        return Arms(self.plan, metric, observed, TRIGGERED_USERS, sparse=True).compare(arm, critical)

    def _overall(self, found: Comparison, metric: Metric, scope: Scope) -> Overall | None:
        share = traffic_share(self.evidence, metric.key, scope)
        if not (share and share > 0 and found.ci and found.std_error) or found.delta is None:
            return None
        return Overall(found.delta * share, found.std_error * share, (found.ci[0] * share, found.ci[1] * share))

    def _role(self, metric: Metric) -> Role:
        if metric.key == self.plan.primary_metric:
            return "primary"
        return "guardrail" if any(guard.metric == metric.key for guard in self.plan.guardrails) else "secondary"

    def _margin(self, metric: Metric) -> float | None:
        given = next((guard.margin for guard in self.plan.guardrails if guard.metric == metric.key), None)
        role = self._role(metric)
        if given is not None or role == "secondary":
            return given
        # The planned effect is in the primary metric's units.
        if self.plan.mde and (role == "primary" or metric.unit == self.primary.unit == "rate"):
            return abs(self.plan.mde)
        return RATE_MARGIN if metric.unit == "rate" else None


@dataclass(frozen=True)
class _View:
    """A row, or the same in scope `user`."""

    found: Comparison
    role: Role
    direction: int
    main: bool
    fewest_users: int

    @property
    def worse(self) -> bool:
        return (self.found.delta or 0) * self.direction < 0

    @property
    def family(self) -> str:
        if self.role != "secondary" and self.worse:
            return "harm"
        return "win" if self.role == "primary" and self.main else "exploratory"

    @property
    def alpha(self) -> float:
        if self.family != "harm" or not self.found.approximate:
            return ALPHA
        return APPROXIMATE_ALPHA if self.fewest_users >= FEWEST_USERS_FOR_HARM else 0.0


def _corrected(views: list[_View], plain: bool) -> list[Comparison]:
    """Each comparison is corrected among all that could have made the same kind of claim."""
    tested = {place: view for place, view in enumerate(views) if view.found.p_value is not None}
    families: list[tuple[str, Callable[[Sequence[float]], list[float]], list[int]]] = [
        ("harm", holm, [place for place, view in tested.items() if view.role != "secondary"]),
        ("win", holm, [place for place, view in tested.items() if view.role == "primary" and view.main]),
        ("exploratory", false_discovery, [place for place, view in tested.items() if view.family == "exploratory"]),
    ]
    results = [view.found for view in views]
    for family, correct, places in families:
        raw = [(views[place].found.p_value or 0.0) if views[place].family == family else 1.0 for place in places]
        for place, p_value in zip(places, raw if plain else correct(raw), strict=True):
            if (view := views[place]).family == family:
                results[place] = replace(view.found, adjusted_p_value=p_value, significant=p_value < view.alpha)
    return results


def _with_safety(main: Comparison, user_scope: Comparison | None, row: MetricRow, metric: Metric) -> MetricRow:
    row = replace(row, adjusted_p_value=main.adjusted_p_value, significant=main.significant, user_scope=user_scope)
    return row if row.role == "secondary" else replace(row, safety=_safety(row, direction(metric)))


def _safety(row: MetricRow, sign: int) -> Safety | None:
    """None for a guardrail with nothing to say: it is not logged, or has one and the same value for everybody."""
    view = safety_view(row)
    if any(found.significant and (found.delta or 0) * sign < 0 for found in (row, view)):
        return "harmed"
    if view.ci is None:
        silent = view.value == view.control_value
        return None if silent and row.role == "guardrail" else "unproven"
    return "safe" if excludes_loss(view, sign, row.margin) and not _may_be_offset(row, sign) else "unproven"
