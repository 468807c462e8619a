"""One metric's comparison in words. Significance and safety are read from the result, never worked out again."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from analysis.presentation import numbers
from analysis.result import AgePoint, Comparison, MetricRow, Safety, Scope, TrendPoint
from assignment.metrics import HEADLINE, Metric

Tone = Literal["good", "bad", "warn", "muted"]


class Status(NamedTuple):
    words: str
    tone: Tone


SAFETY: dict[Safety, Status] = {
    "safe": Status("Shown safe", "good"),
    "unproven": Status("Not yet shown safe", "warn"),
    "harmed": Status("Harmed", "bad"),
}
SCOPES: dict[Scope, str] = {"search": "triggered searches", "user": "from first trigger on", "all": "all traffic"}
# What a built-in denominator counts.
COUNTED = {
    "clicked": "clicked searches",
    "known_counts": "searches",
    "queries": "queries",
    "ranked_first_clicks": "clicked searches",
    "ranked_searches": "searches",
    "results_shown": "results shown",
    "satisfied_sessions": "satisfied sessions",
    "searches": "searches",
    "sessions": "sessions",
    "timed_searches": "searches",
}


@dataclass(frozen=True)
class Reading:
    """A variant against the control, in any scope or segment."""

    row: Comparison
    metric: Metric

    @cached_property
    def format(self) -> numbers.Format:
        return numbers.format_for(self.row, self.metric.unit)

    @property
    def control_value(self) -> str:
        return self.format.value(self.row.control_value)

    @property
    def value(self) -> str:
        return self.format.value(self.row.value)

    @property
    def delta(self) -> str:
        return self.format.delta(self.row.delta)

    @property
    def interval(self) -> str:
        return ("≈ " if self.row.approximate and self.row.ci else "") + self.format.interval(self.row.ci)

    @property
    def relative(self) -> str:
        return numbers.relative(self.row.relative.delta) if self.row.relative else ""

    @property
    def direction(self) -> int:
        """The sign of a change for the better, and 0 where neither is."""
        return {"higher": 1, "lower": -1, "neither": 0}[self.metric.better]

    @property
    def change(self) -> Status:
        if self.row.delta is None or self.row.ci is None:
            return Status("Not available" if self.row.delta is None else "No interval", "muted")
        if not self.row.significant:
            # The intervals are not widened for the number of comparisons, so one may clear zero and still not count.
            return Status("No clear change" if self.row.ci[0] <= 0 <= self.row.ci[1] else "Could be chance", "muted")
        if not self.direction:
            return Status("Higher" if self.row.delta > 0 else "Lower", "muted")
        return Status("Better", "good") if self.row.delta * self.direction > 0 else Status("Worse", "bad")


@dataclass(frozen=True)
class Effect(Reading):
    """One metric of one variant."""

    row: MetricRow
    trend: list[TrendPoint]
    # The scope of the verdict, which an analyst's metric may lack.
    usual_scope: Scope = "all"
    since_exposure: list[AgePoint] = field(default_factory=list)

    @property
    def counts(self) -> str:
        if not self.row.control_count or not self.row.count:
            return ""
        # A table's metric is COLUMN, a mean over users, or COLUMN/COLUMN.
        counted = COUNTED.get(self.metric.denominator) or self.metric.key.partition("/")[2] or "users"
        return f"{numbers.count(self.row.control_count)} and {numbers.count(self.row.count)} {counted}"

    @property
    def limit(self) -> float | None:
        """The margin as a change: on the bad side of zero."""
        return None if self.row.margin is None or not self.direction else -self.direction * self.row.margin

    @property
    def margin(self) -> str:
        return "" if self.limit is None else self.format.margin(abs(self.limit))

    @property
    def statuses(self) -> list[Status]:
        if self.row.safety is None:
            return [self.change]
        # Harm can show in the wider scope alone, and then the two statuses say different things.
        repeats = self.row.safety == "harmed" and self.change.tone == "bad"
        return [SAFETY["harmed"]] if repeats else [self.change, SAFETY[self.row.safety]]

    @property
    def user_scope(self) -> Reading | None:
        return Reading(self.row.user_scope, self.metric) if self.row.user_scope else None

    @property
    def all_traffic(self) -> Reading | None:
        return Reading(self.row.all_traffic, self.metric) if self.row.all_traffic else None

    @property
    def overall(self) -> Reading | None:
        overall = self.row.overall
        return Reading(Comparison(delta=overall.delta, ci=overall.ci), self.metric) if overall else None

    @property
    def wider(self) -> list[tuple[str, Reading]]:
        later = Reading(self.row.later_searches, self.metric) if self.row.later_searches else None
        readings = {
            SCOPES["user"]: self.user_scope,
            "later, untriggered": later,
            f"spread over {SCOPES['all']}": self.overall,
        }
        return [(scope, reading) for scope, reading in readings.items() if reading and reading.row.ci]

    @property
    def missing(self) -> str:
        """Why a number is not shown."""
        no_relative = self.row.relative_unavailable and f"no relative change: {self.row.relative_unavailable}"
        return self.row.unavailable or (not self.row.relative and no_relative) or ""

    @property
    def own_scope(self) -> str:
        return "" if self.row.scope == self.usual_scope else SCOPES[self.row.scope]

    @property
    def featured(self) -> bool:
        return self.row.role != "secondary" or self.metric.key in HEADLINE
