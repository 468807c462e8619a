"""A result put into words and into reading order. Free of Django and Plotly, as the terminal uses it too."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from analysis.presentation import numbers
from analysis.result import Check, Decision, MetricRow, Result, TrendPoint
from assignment.metrics import HEADLINE, Metric

Tone = Literal["good", "bad", "warn", "muted"]


class Status(NamedTuple):
    words: str
    tone: Tone


DECISIONS: dict[Decision, Status] = {
    "ship": Status("Ship", "good"),
    "keep_running": Status("Keep running", "warn"),
    "no_gain": Status("No gain", "muted"),
    "stop": Status("Stop", "bad"),
    "invalid": Status("Invalid", "bad"),
}
# What a built-in denominator counts.
COUNTED = {
    "clicked": "clicked searches",
    "known_counts": "searches",
    "ranked_first_clicks": "clicked searches",
    "ranked_searches": "searches",
    "results_shown": "results shown",
    "satisfied_sessions": "satisfied sessions",
    "searches": "searches",
    "sessions": "sessions",
    "timed_searches": "searches",
}
DATA_LABELS = {
    "events": "event{s}",
    "duplicates": "duplicate{s} dropped",
    "rejected": "rejected",
    "orphan_clicks": "click{s} with no search",
    "orphan_dwells": "dwell report{s} with no search",
    "unknown_variant_users": "user{s} of an unknown variant left out",
    "multi_variant_users": "user{s} in several variants left out",
    "open_sessions": "session{s} still open, not counted yet",
}


@dataclass(frozen=True)
class Effect:
    """One metric of one variant."""

    row: MetricRow
    metric: Metric
    decision: Decision
    trend: list[TrendPoint]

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
        return self.format.interval(self.row.ci)

    @property
    def relative(self) -> str:
        return numbers.relative(self.row.relative.delta) if self.row.relative else ""

    @property
    def counts(self) -> str:
        if not self.row.control_count or not self.row.count:
            return ""
        # A table's metric is COLUMN, a mean over users, or COLUMN/COLUMN.
        counted = COUNTED.get(self.metric.denominator) or self.metric.key.partition("/")[2] or "users"
        return f"{numbers.count(self.row.control_count)} and {numbers.count(self.row.count)} {counted}"

    @property
    def direction(self) -> int:
        """The sign of a change for the better, and 0 where neither is."""
        return {"higher": 1, "lower": -1, "neither": 0}[self.metric.better]

    @property
    def limit(self) -> float | None:
        """The margin as a change: on the bad side of zero."""
        return None if self.row.margin is None or not self.direction else -self.direction * self.row.margin

    @property
    def margin(self) -> str:
        return "" if self.limit is None else self.format.margin(abs(self.limit))

    @property
    def change(self) -> Status:
        if self.row.ci is None:
            return Status("Not available" if self.row.delta is None else "No interval", "muted")
        low, high = self.row.ci
        if low <= 0 <= high:
            return Status("No clear change", "muted")
        if not self.direction:
            return Status("Higher" if low > 0 else "Lower", "muted")
        if low * self.direction > 0:
            return Status("Better", "good")
        # The verdict corrects for the number of comparisons, so it alone can call a loss harm.
        return Status("Harmed" if self.decision == "stop" and self.row.role != "secondary" else "Worse", "bad")

    @property
    def safety(self) -> Status | None:
        if self.row.role != "guardrail" or self.row.ci is None or self.limit is None or self.change.words == "Harmed":
            return None
        if all((bound - self.limit) * self.direction > 0 for bound in self.row.ci):
            return Status("Shown safe", "good")
        return Status("Not yet shown safe", "warn")

    @property
    def statuses(self) -> list[Status]:
        return [self.change, self.safety] if self.safety else [self.change]

    @property
    def featured(self) -> bool:
        return self.row.role != "secondary" or self.metric.key in HEADLINE


@dataclass(frozen=True)
class Comparison:
    """One variant against the control."""

    variant: str
    status: Status
    reason: str
    featured: list[Effect]
    others: list[Effect]


class Arm(NamedTuple):
    name: str
    users: str
    share: str
    expected: str


@dataclass(frozen=True)
class Summary:
    result: Result

    @cached_property
    def comparisons(self) -> list[Comparison]:
        effects = _effects_by_variant(self.result)
        return [
            Comparison(
                variant,
                DECISIONS[verdict.decision],
                verdict.reason,
                featured=[effect for effect in effects[variant] if effect.featured],
                others=[effect for effect in effects[variant] if not effect.featured],
            )
            for variant, verdict in self.result.verdicts.items()
        ]

    @property
    def invalid(self) -> bool:
        return any(verdict.decision == "invalid" for verdict in self.result.verdicts.values())

    @property
    def failed_checks(self) -> list[Check]:
        return [check for check in self.result.health if not check.passed]

    @property
    def passed_checks(self) -> list[Check]:
        return [check for check in self.result.health if check.passed]

    @property
    def has_users(self) -> bool:
        return any(self.result.users.values()) or self.result.data.multi_variant_users > 0

    @property
    def users(self) -> str:
        return numbers.counted(sum(self.result.users.values()), "user{s}")

    @property
    def arms(self) -> list[Arm]:
        users, expected = self.result.users, self.result.srm.expected
        total, weight = sum(users.values()) or 1, sum(expected.values()) or 1
        return [
            Arm(name, numbers.count(size), numbers.share(size / total), numbers.share(expected.get(name, 0) / weight))
            for name, size in users.items()
        ]

    @property
    def data(self) -> list[str]:
        """What was read and what was set aside, leaving out what did not occur."""
        found = {label: getattr(self.result.data, name) for name, label in DATA_LABELS.items()}
        notes = [numbers.counted(number, label) for label, number in found.items() if number]
        if self.result.trigger_rate is not None:
            notes.append(f"{numbers.share(self.result.trigger_rate)} of searches triggered")
        return notes


def _effects_by_variant(result: Result) -> dict[str, list[Effect]]:
    trends = defaultdict(list)
    for point in sorted(result.trend, key=lambda point: point.day):
        trends[point.variant, point.metric].append(point)
    effects = defaultdict(list)
    for row in sorted(result.metrics, key=_reading_order):
        decision = result.verdicts[row.variant].decision
        effects[row.variant].append(
            Effect(row, result.definitions[row.metric], decision, trends[row.variant, row.metric])
        )
    return effects


def _reading_order(row: MetricRow) -> tuple[bool, int]:
    return row.role != "primary", HEADLINE.index(row.metric) if row.metric in HEADLINE else len(HEADLINE)
