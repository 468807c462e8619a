"""A result put into words and into reading order. Free of Django and Plotly, as the terminal uses it too."""

import math
from collections import defaultdict
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import NamedTuple

from analysis.presentation import numbers
from analysis.presentation.effects import Effect, Reading, Status
from analysis.presentation.method import Method
from analysis.presentation.preferences import Contest
from analysis.queries.words import Moves, moves_of
from analysis.result import Check, Decision, MetricRow, Result, SampleSlice, Segmentation
from assignment.metrics import HEADLINE, Metric

DECISIONS: dict[Decision, Status] = {
    "ship": Status("Ship", "good"),
    "keep_running": Status("Keep running", "warn"),
    "no_gain": Status("No gain", "muted"),
    "stop": Status("Stop", "bad"),
    "invalid": Status("Invalid", "bad"),
}
# A preference is a reason to run an A/B test, not to ship.
PREFERENCES: dict[Decision, Status] = DECISIONS | {
    "ship": Status("Preferred", "good"),
    "no_gain": Status("No preference", "muted"),
}
DATA_LABELS = {
    "events": "event{s}",
    "duplicates": "duplicate{s} dropped",
    "rejected": "rejected",
    "orphan_clicks": "click{s} with no search",
    "orphan_dwells": "dwell report{s} with no search",
    "unknown_variant_users": "user{s} of an unknown variant left out",
    "overridden_users": "user{s} with an override left out",
    "multi_variant_users": "user{s} in several variants left out",
    "bots": "bot{s} left out",
    "open_sessions": "session{s} still open, not counted yet",
}
BREAKDOWNS = {"step": "Cleaning step", "day": "Day of first exposure", "segment": "Segment"}
UNEVEN_P = 0.001


@dataclass(frozen=True)
class Split:
    """One metric of one variant, by one attribute."""

    segmentation: Segmentation
    metric: Metric

    @property
    def title(self) -> str:
        return f"{self.metric.label} by {self.segmentation.attribute}"

    @property
    def status(self) -> Status:
        if self.segmentation.p_value is None:
            return Status("Too few users to compare", "muted")
        return Status("Effect differs", "warn") if self.segmentation.differs else Status("No clear difference", "muted")

    @property
    def rows(self) -> list[tuple[str, str, Reading]]:
        return [(row.segment, numbers.count(row.users), Reading(row, self.metric)) for row in self.segmentation.rows]


@dataclass(frozen=True)
class Comparison:
    """One variant against the control."""

    variant: str
    status: Status
    reason: str
    featured: list[Effect]
    others: list[Effect]
    splits: list[Split]
    queries: Moves | None

    @property
    def moved(self) -> int:
        return sum(effect.row.significant for effect in self.others)

    @property
    def differing(self) -> list[Split]:
        return [split for split in self.splits if split.segmentation.differs]


class Slice(NamedTuple):
    label: str
    users: list[str]
    uneven: bool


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
                (PREFERENCES if self.contest else DECISIONS)[verdict.decision],
                verdict.reason,
                featured=[effect for effect in effects[variant] if effect.featured],
                others=[effect for effect in effects[variant] if not effect.featured],
                splits=_splits(self.result, variant),
                queries=moves_of(self.result, variant),
            )
            for variant, verdict in self.result.verdicts.items()
        ]

    @cached_property
    def contest(self) -> Contest | None:
        return Contest(self.result, self.result.merging) if self.result.merging else None

    @property
    def method(self) -> Method:
        return Method(self.result)

    @property
    def invalid(self) -> bool:
        return any(verdict.decision == "invalid" for verdict in self.result.verdicts.values())

    @property
    def failed_checks(self) -> list[Check]:
        return [check for check in self.result.health if not check.passed]

    @property
    def warnings(self) -> list[Check]:
        """The failed checks that no verdict has already given as its reason."""
        reasons = " ".join(verdict.reason for verdict in self.result.verdicts.values())
        return [check for check in self.failed_checks if check.message not in reasons]

    @property
    def breakdown(self) -> list[tuple[str, list[Slice]]]:
        pieces = self.result.srm.breakdown
        groups = {title: [_slice(piece) for piece in pieces if piece.by == by] for by, title in BREAKDOWNS.items()}
        return [(title, slices) for title, slices in groups.items() if slices]

    @property
    def passed_checks(self) -> list[Check]:
        return [check for check in self.result.health if check.passed]

    @property
    def has_users(self) -> bool:
        return self.user_count > 0 or self.result.data.multi_variant_users > 0

    @property
    def user_count(self) -> int:
        return self.result.merging.users if self.result.merging else sum(self.result.users.values())

    @property
    def users(self) -> str:
        return numbers.counted(self.user_count, "user{s}")

    @property
    def span(self) -> str:
        first, last = self.result.first_exposure, self.result.last_event
        if not (first and last):
            return ""
        days = numbers.counted(max(math.ceil((last - first) / timedelta(days=1)), 1), "day{s}")
        return f"{days} of data, complete to {last.day} {last:%b %Y, %H:%M} UTC"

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
        return [numbers.counted(number, label) for label, number in found.items() if number]


def _slice(piece: SampleSlice) -> Slice:
    total = sum(piece.users.values()) or 1
    users = [f"{numbers.count(count)} ({numbers.share(count / total)})" for count in piece.users.values()]
    return Slice(piece.label, users, piece.p_value is not None and piece.p_value < UNEVEN_P)


def _splits(result: Result, variant: str) -> list[Split]:
    own = [each for each in result.segments if each.variant == variant]
    return [Split(each, result.definitions[each.metric]) for each in sorted(own, key=lambda each: not each.differs)]


def _effects_by_variant(result: Result) -> dict[str, list[Effect]]:
    trends = defaultdict(list)
    for point in sorted(result.trend, key=lambda point: point.day):
        trends[point.variant, point.metric].append(point)
    ages = defaultdict(list)
    for age in result.since_exposure:
        ages[age.variant, age.metric].append(age)
    effects, scope = defaultdict(list), Method(result).scope
    for row in sorted(result.metrics, key=_reading_order):
        key = row.variant, row.metric
        effects[row.variant].append(Effect(row, result.definitions[row.metric], trends[key], scope, ages[key]))
    return effects


def _reading_order(row: MetricRow) -> tuple[bool, int]:
    return row.role != "primary", HEADLINE.index(row.metric) if row.metric in HEADLINE else len(HEADLINE)
