"""All that the statistics see of an experiment: counts and moments, whatever they were computed from."""

from dataclasses import dataclass, field
from datetime import date

from analysis.result import Check, DataCounts
from analysis.stats.estimates import Estimate
from analysis.stats.moments import Moments


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """Each list has one item a variant, in the plan's order."""

    moments: list[Moments]
    data: DataCounts
    quantiles: dict[str, list[Estimate | None]] = field(default_factory=dict)
    daily: dict[date, list[Moments]] = field(default_factory=dict)
    # What the source itself has to report, such as empty cells.
    checks: list[Check] = field(default_factory=list)
