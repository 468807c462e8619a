"""Each metric's moments in each scope, over the users that `cohort` selected."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from analysis.engine import Columns, Engine
from analysis.event_sums import EventSums
from analysis.evidence import Observed
from analysis.observing import Sides, observe_metrics, observe_quantile
from analysis.result import Subset
from analysis.searches import DAY
from analysis.stats.observations import History, covariates
from analysis.sums import (
    SCOPE_SEARCHES,
    SEARCH_SUMS,
    Frame,
    build_history,
    build_sessions,
    frame_of,
    history_table,
    metrics_in,
)
from assignment.metrics import Metric
from assignment.plan import Plan

EARLIER = ("earlier_searches", "earlier_clicked", "earlier_satisfied", "earlier_sessions")


class Sums:
    """Builds each intermediate table when it is first needed."""

    def __init__(self, engine: Engine, plan: Plan) -> None:
        self.engine, self.plan = engine, plan
        self._built: set[object] = set()

    def frame(self, metric: Metric, scope: Subset) -> Frame:
        frame = frame_of(metric, scope)
        source: Subset = "all" if "sessions_all" in frame.sessions else scope
        if source != "later" and source not in self._built:
            self._built.add(source)
            build_sessions(self.engine, source)
        return frame

    def history(self, triggered: bool, brief: bool = False) -> str:
        """A brief one has only `earlier_searches` and `earlier_satisfied`."""
        table = history_table(triggered, brief)
        if table not in self._built:
            self._built.add(table)
            build_history(self.engine, triggered, brief, self.plan.thresholds.satisfied_seconds)
        return table

    def observed(self, scope: Subset, arms: int | None = None, adjusted: bool = True) -> dict[str, Observed]:
        arms = arms or len(self.plan.split)
        found = self.ratios(scope, groups=arms, adjusted=adjusted)
        for metric in metrics_in(self.plan, scope):
            if metric.quantile:
                values = f"SELECT arm AS grp, usr, x FROM ({self.values(metric, scope)})"
                found[metric.key] = observe_quantile(self.engine, values, metric.quantile, arms)
        return found

    def ratios(
        self, scope: Subset, group: str = "arm", groups: int | None = None, adjusted: bool = True
    ) -> dict[str, Observed]:
        """All but the quantiles. `group` is an SQL expression over `usr` and `arm`, from 0 to `groups` - 1."""
        by_frame: dict[Frame, dict[str, Sides]] = defaultdict(dict)
        for metric in metrics_in(self.plan, scope):
            if not metric.quantile:
                by_frame[self.frame(metric, scope)][metric.key] = self.sides(metric)
        found: dict[str, Observed] = {}
        for frame, sides in by_frame.items():
            found |= self._observe(
                frame, sides, f"CAST({group} AS INTEGER) AS grp", groups or len(self.plan.split), adjusted
            )
        return found

    def _observe(
        self, frame: Frame, sides: dict[str, Sides], group: str, groups: int, adjusted: bool
    ) -> dict[str, Observed]:
        sums = self.sums(frame, sides.values())
        if adjusted:
            users = self.per_user(frame, sides.values(), group)
            return observe_metrics(self.engine, users, sides, groups, self.shared_covariates, sums)
        bare = {key: each._replace(covariates={}) for key, each in sides.items()}
        return observe_metrics(self.engine, f"SELECT {group}, * EXCLUDE (usr, arm) FROM ({sums})", bare, groups)

    def sides(self, metric: Metric) -> Sides:
        top = self._events.column(metric, "top") or metric.numerator
        bottom = self._events.column(metric, "bottom") or metric.denominator
        past = {
            f"past_{side}": f"past_{column}"
            for side, column in (("numerator", top), ("denominator", bottom))
            if not self.plan.plain and (column in SEARCH_SUMS or _is_event_sum(column))
        }
        # Capping one side of a ratio would misstate busy users, unless it is the values that are extreme.
        unbounded = metric.unit != "rate" and (
            bottom == "users" or bool(metric.top and metric.top.aggregate == "value")
        )
        return Sides(top, bottom, past, cappable=unbounded and not self.plan.plain)

    def sums(self, frame: Frame, sides: Iterable[Sides]) -> str:
        """A query of `usr`, `arm` and the metrics' numerators and denominators."""
        names = dict.fromkeys(name for each in sides for name in each[:2])
        built_in = frame.sums(dict.fromkeys(["users", *(name for name in names if not _is_event_sum(name))]))
        if not any(map(_is_event_sum, names)):
            return built_in
        return f"SELECT * FROM ({built_in}) LEFT JOIN ({self._events.sums(frame.triggered)}) USING (usr)"

    @cached_property
    def _events(self) -> EventSums:
        return EventSums(self.engine, self.plan.metrics)

    def values(self, metric: Metric, scope: Subset) -> str:
        """A query of `usr`, `arm` and `x`, the single values that a quantile is taken over."""
        if metric.top:
            return self._events.values(metric, scope != "all")
        return f"SELECT usr, arm, {metric.numerator} AS x FROM counted_searches WHERE {SCOPE_SEARCHES[scope]}"

    def per_user(self, frame: Frame, sides: Iterable[Sides], group: str) -> str:
        """A query of `group`, the metrics' sums and all that the covariates are made of."""
        sides = list(sides)
        columns = dict.fromkeys(name for each in sides for name in (*each[:2], *each.covariates.values()))
        sql = f"SELECT {group}, {', '.join(columns)}"
        if self.plan.plain:
            return f"{sql} FROM ({self.sums(frame, sides)})"
        entry = "trigger_ts" if frame.triggered else "start_ts"
        return f"""
            {sql}, {", ".join(EARLIER)}, greatest((SELECT end_ts FROM limits) - {entry}, 0) / {DAY} AS days_left
            FROM ({self.sums(frame, sides)})
            JOIN (SELECT usr, {entry} FROM users) USING (usr)
            LEFT JOIN {self.history(frame.triggered)} USING (usr)
        """

    def shared_covariates(self, columns: Columns) -> Columns:
        return {} if self.plan.plain else covariates(History(*(columns[name] for name in (*EARLIER, "days_left"))))


def _is_event_sum(column: str) -> bool:
    return column.startswith("side_")
