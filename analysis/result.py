"""The result of an analysis: the JSON of the API and of `tiebreak analyze`, and all that a page reads."""

from datetime import date, datetime
from typing import Literal

from msgspec import Struct

from analysis.interleaving.result import Merging, Preference
from analysis.queries.result import QueryMoves
from analysis.stats.looks import Look
from assignment.metrics import Metric

Scope = Literal["all", "user", "search"]
# Searches that sums are gathered over: a scope's, or the later ones, which are in scope `user` and not triggered.
Subset = Literal[Scope, "later"]
Decision = Literal["ship", "keep_running", "no_gain", "stop", "invalid"]
Role = Literal["primary", "guardrail", "secondary"]
Safety = Literal["safe", "unproven", "harmed"]
Interval = tuple[float, float]
# Numbers of searches, of clicked ones and of satisfied ones.
Volume = tuple[int, ...]
# Clicks at this position and beyond are counted together.
LAST_POSITION = 11


class Part(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A value that does not exist is left out of the JSON."""


class Relative(Part, frozen=True):
    delta: float
    ci: Interval | None = None


class Overall(Part, frozen=True):
    """A triggered effect spread over all traffic."""

    delta: float
    std_error: float
    ci: Interval


class Comparison(Part, frozen=True, kw_only=True):
    """A variant against the control, in one scope."""

    control_value: float | None = None
    value: float | None = None
    # The totals of the metric's denominator, such as searches.
    control_count: float | None = None
    count: float | None = None
    delta: float | None = None
    std_error: float | None = None
    ci: Interval | None = None
    p_value: float | None = None
    # After allowing for the other comparisons too.
    adjusted_p_value: float | None = None
    relative: Relative | None = None
    relative_unavailable: str | None = None
    # Whether there is a difference, after allowing for repeated looks and for the other comparisons.
    significant: bool = False
    # Whether there are too few users to trust the interval.
    approximate: bool = False
    unavailable: str | None = None


class MetricRow(Comparison, frozen=True, kw_only=True):
    """One metric of one variant, in the scope that the verdict uses."""

    metric: str
    variant: str
    scope: Scope
    role: Role
    margin: float | None = None
    safety: Safety | None = None
    # Each user's value was held to at most this.
    cap: float | None = None
    overall: Overall | None = None
    user_scope: Comparison | None = None
    # For a per-search primary metric in scope `search`: the untriggered searches after a user's first triggered one.
    later_searches: Comparison | None = None
    # Beside a trigger's scope: all traffic as measured, with no covariates. It decides nothing.
    all_traffic: Comparison | None = None


class SegmentRow(Comparison, frozen=True, kw_only=True):
    segment: str
    users: int


class Segmentation(Part, frozen=True):
    """One metric of one variant, split by one attribute as it was at first exposure. Exploratory."""

    attribute: str
    metric: str
    variant: str
    rows: list[SegmentRow]
    # The test of whether the effect differs between the rows, and its outcome with the false discovery rate controlled.
    p_value: float | None = None
    differs: bool = False


class Savings(Part, frozen=True):
    """How many times more users the plain test would need for the primary metric's precision."""

    trigger: float | None
    covariates: float | None
    message: str


class Monitoring(Part, frozen=True):
    """How repeated looks were allowed for, and what the next refresh must remember."""

    method: Literal["one_look", "group_sequential", "always_valid"]
    # The day of the experiment that the data reaches into, and the exact days that it covers.
    day: int | None = None
    days: float = 0.0
    # The standard errors that a 95% interval reaches to each side, where that is not one look's 1.96.
    critical: float | None = None
    # The confidence sequence's unit of information, once it is fixed.
    tuning: float | None = None
    look: Look | None = None
    # The share of the planned users at that look, and the power of the information that it has lately grown with.
    share: float = 0.0
    growth: float = 1.0
    # Why the verdict comes from a wider scope than the trigger's. With `held_scope`, it holds from then on.
    fallback: str | None = None
    held_scope: Scope | None = None
    # When the plan ended. The verdicts are frozen from then on.
    ended_at: datetime | None = None
    # The data from before the end that they were frozen on, and whether late events had them worked out again.
    volume: Volume | None = None
    reworked: bool = False


class TrendPoint(Part, frozen=True):
    """A comparison of everything up to the end of a day."""

    metric: str
    variant: str
    day: date
    control_value: float
    value: float
    delta: float
    ci: Interval | None = None


class AgePoint(Part, frozen=True):
    """A comparison of the sessions that began `age` whole days after each user's first exposure."""

    metric: str
    variant: str
    age: int
    delta: float
    ci: Interval | None = None


class PositionRate(Part, frozen=True):
    """The share of an arm's searches with a click at a position."""

    variant: str
    position: int
    value: float
    ci: Interval | None = None


class SampleSlice(Part, frozen=True):
    """The users of one day of first exposure, one segment or one cleaning step."""

    by: Literal["day", "segment", "step"]
    label: str
    users: dict[str, int]
    p_value: float | None


class SampleRatio(Part, frozen=True):
    p_value: float | None
    passed: bool
    expected: dict[str, float]
    triggered_p_value: float | None = None
    breakdown: list[SampleSlice] = []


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
    overridden_users: int = 0
    bots: int = 0
    open_sessions: int = 0


class Result(Struct, frozen=True, kw_only=True):
    experiment: str
    phase: int = 1
    control: str
    users: dict[str, int]
    srm: SampleRatio
    trigger_rate: float | None = None
    verdicts: dict[str, Verdict]
    metrics: list[MetricRow]
    health: list[Check]
    data: DataCounts
    monitoring: Monitoring = Monitoring("one_look")
    savings: Savings | None = None
    segments: list[Segmentation] = []
    trend: list[TrendPoint] = []
    since_exposure: list[AgePoint] = []
    positions: list[PositionRate] = []
    first_exposure: datetime | None = None
    last_event: datetime | None = None
    queries: list[QueryMoves] = []
    interleaving: list[Preference] = []
    merging: Merging | None = None
    definitions: dict[str, Metric]
