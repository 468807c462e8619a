"""What the checks found. It is stored as JSON, so a new field needs a default."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

Status = Literal["ok", "too_many", "too_few", "unavailable"]


class AATests(Struct, frozen=True):
    """One metric's A/A tests at one split."""

    treatment_share: float
    status: Status
    # Those that gave a p-value.
    tests: int = 0
    false_positive_rate: float | None = None
    tolerance: tuple[float, float] | None = None
    # How many p-values fell in each of 20 equal bins, so that the first holds the false positives.
    histogram: list[int] = []
    unavailable: str | None = None


class Agreement(Struct, frozen=True):
    unit: Literal["searches", "sessions", "users"]
    pairs: int
    correlation: float | None = None
    ci: tuple[float, float] | None = None
    # Only for a signal that is either there or not.
    rating_with: float | None = None
    rating_without: float | None = None
    unavailable: str | None = None


class MetricReport(Struct, frozen=True):
    metric: str
    label: str
    better: str
    version: int | None
    aa: list[AATests]
    agreement: Agreement | None


class Report(Struct, frozen=True):
    created_at: datetime
    since: datetime | None = None
    until: datetime | None = None
    users: int = 0
    rated_searches: int = 0
    metrics: list[MetricReport] = []
    unavailable: str | None = None
