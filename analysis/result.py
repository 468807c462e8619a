"""The result of an analysis: the JSON of the API and of `tiebreak analyze`, and all that a page reads."""

from datetime import date
from typing import Literal

from msgspec import Struct

from assignment.metrics import Metric

Scope = Literal["all", "user", "search"]
Decision = Literal["ship", "keep_running", "no_gain", "stop", "invalid"]
Role = Literal["primary", "guardrail", "secondary"]
Interval = tuple[float, float]


class Part(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A value that does not exist is left out of the JSON."""


class Relative(Part, frozen=True):
    delta: float
    ci: Interval | None = None


class MetricRow(Part, frozen=True):
    """One metric of one variant against the control."""

    metric: str
    variant: str
    scope: Scope
    role: Role
    control_value: float | None = None
    value: float | None = None
    # The totals of the metric's denominator, such as searches.
    control_count: float | None = None
    count: float | None = None
    delta: float | None = None
    std_error: float | None = None
    ci: Interval | None = None
    p_value: float | None = None
    relative: Relative | None = None
    margin: float | None = None
    unavailable: str | None = None


class TrendPoint(Part, frozen=True):
    """A comparison of everything up to the end of a day."""

    metric: str
    variant: str
    day: date
    control_value: float
    value: float
    delta: float
    ci: Interval | None = None


class SampleRatio(Part, frozen=True):
    p_value: float | None
    passed: bool
    expected: dict[str, float]


class Verdict(Part, frozen=True):
    decision: Decision
    reason: str


class Check(Part, frozen=True):
    check: str
    passed: bool
    message: str


class DataCounts(Struct, frozen=True, kw_only=True):
    events: int = 0
    duplicates: int = 0
    rejected: int = 0
    orphan_clicks: int = 0
    orphan_dwells: int = 0
    multi_variant_users: int = 0
    unknown_variant_users: int = 0
    open_sessions: int = 0


class Result(Struct, frozen=True, kw_only=True):
    experiment: str
    control: str
    users: dict[str, int]
    srm: SampleRatio
    trigger_rate: float | None = None
    verdicts: dict[str, Verdict]
    metrics: list[MetricRow]
    health: list[Check]
    data: DataCounts
    trend: list[TrendPoint] = []
    definitions: dict[str, Metric]
