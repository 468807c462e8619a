"""All that the statistics see of an experiment: counts and moments, whatever they were computed from.

Every list has one item a variant, in the plan's order.
"""

from dataclasses import dataclass, field
from datetime import date, datetime

from analysis.queries.evidence import QueryEvidence
from analysis.result import Check, DataCounts, Scope, Subset, Volume
from analysis.stats.estimates import Estimate
from analysis.stats.moments import Moments


@dataclass(frozen=True)
class Observed:
    """One metric in one scope."""

    # Over the scope's users, from `stats.observations.observe`: "numerator", "denominator", and then any covariates.
    moments: list[Moments]
    # The users with a numerator above zero.
    users_with_event: list[int]
    # A quantile's estimates. Its moments then serve only to count.
    quantiles: list[Estimate | None] | None = None
    cap: float | None = None


@dataclass(frozen=True, kw_only=True)
class Evidence:
    # The users who count, after cleaning, and those of them with a triggered search.
    users: list[int]
    triggered_users: list[int] | None = None
    # The expected shares, where ramps make them differ from the plan's present split.
    split: dict[str, float] | None = None
    # By scope, then metric. With no trigger there is only "all". An analyst's metric has no scope "search".
    # "later" has only the primary metric, and only if that is per search.
    observed: dict[Subset, dict[str, Observed]]
    data: DataCounts = field(default_factory=DataCounts)

    # The time of a live refresh. A file has none, and is one look.
    cutoff: datetime | None = None
    first_exposure: datetime | None = None
    last_event: datetime | None = None
    # For a live refresh of a planned experiment: all that exposed users did, before any cleaning, by each hour's end.
    volumes: dict[datetime, Volume] = field(default_factory=dict)

    # Per-user columns for the checks, over all the users who count. Empty for a table.
    #   users (1), searches, clicks, inferred_dwells, orphan_clicks, zero_positions,
    #   known (1 with any history), earlier_searches, earlier_satisfied: before the first exposure,
    #   flagged_searches: those that logged what the trigger needs, triggered_searches,
    #   later_searches, later_satisfied: untriggered searches after the first triggered one.
    diagnostics: list[Moments] = field(default_factory=list)
    # Users by day of first exposure, by (attribute, value) at first exposure, and after each cleaning step.
    users_by_day: dict[date, list[int]] = field(default_factory=dict)
    users_by_segment: dict[tuple[str, str], list[int]] = field(default_factory=dict)
    users_by_step: dict[str, list[int]] = field(default_factory=dict)

    # The rest is by scope and metric, with no covariates, for the primary and headline metrics that are ratios.
    # All up to the end of each day.
    daily: dict[Scope, dict[str, dict[date, list[Moments]]]] = field(default_factory=dict)
    # Each whole number of days since the user's first exposure alone, over the users with a session then.
    aged: dict[Scope, dict[str, dict[int, list[Moments]]]] = field(default_factory=dict)
    # Each (attribute, value) alone.
    segments: dict[Scope, dict[str, dict[tuple[str, str], list[Moments]]]] = field(default_factory=dict)
    # Columns early_numerator, early_denominator, late_numerator and late_denominator: a user's sessions in the first
    # three days from their first exposure, and after. Over the users exposed for longer than that.
    ageing: dict[Scope, dict[str, list[Moments]]] = field(default_factory=dict)

    queries: QueryEvidence | None = None

    # In the scope that decides. Columns `searches`, then for each position the searches with a click there.
    positions: list[Moments] = field(default_factory=list)

    # What the source itself has to report, such as empty cells.
    checks: list[Check] = field(default_factory=list)
