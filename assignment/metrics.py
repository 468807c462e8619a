"""What each metric means. Its SQL is in `analysis`."""

from typing import Any, Literal

from msgspec import Struct

Better = Literal["higher", "lower", "neither"]
Unit = Literal["rate", "seconds", "milliseconds", "number"]


class EventSum(Struct, frozen=True):
    """One user's events of a type that meet a condition on their attributes: any at all, their count or their value."""

    event: str
    aggregate: Literal["any", "count", "value"]
    condition: dict[str, Any] | None = None


class Metric(Struct, frozen=True, omit_defaults=True):
    """A ratio of two per-user sums or, with `quantile`, that quantile of the numerator's single values."""

    key: str
    label: str
    description: str
    better: Better
    unit: Unit
    numerator: str
    denominator: str
    quantile: float | None = None
    # An analyst's metric. A side that is made of events is named "events"; the other is users, sessions or searches.
    top: EventSum | None = None
    bottom: EventSum | None = None
    # Its events count for this long after a user's first exposure.
    window_hours: float | None = None
    version: int | None = None


# fmt: off
BUILT_IN = {metric.key: metric for metric in (
    Metric("satisfied_click_rate", "Satisfied clicks",
           "The share of searches with a click that the user stayed on.",
           "higher", "rate", "satisfied", "searches"),
    Metric("reformulation_rate", "Reformulation",
           "The share of searches that did not satisfy and were soon retyped in similar words.",
           "lower", "rate", "reformulated", "searches"),
    Metric("abandonment_rate", "Abandonment",
           "The share of searches with no click and no answer on the page.",
           "lower", "rate", "abandoned", "searches"),
    Metric("good_abandonment_rate", "Good abandonment",
           "The share of searches that the page itself answered, with no click and no retry.",
           "neither", "rate", "good_abandonments", "searches"),
    Metric("click_rate", "Click rate",
           "The share of searches with any click. It rises with better results, and also with confusion.",
           "neither", "rate", "clicked", "searches"),
    Metric("click_through_rate", "Click-through rate",
           "The share of the results shown that were clicked.",
           "neither", "rate", "results_clicked", "results_shown"),
    Metric("zero_results_rate", "Zero results",
           "The share of searches that found nothing, among those with a known count.",
           "lower", "rate", "zero_results", "known_counts"),
    Metric("session_success_rate", "Session success",
           "The share of sessions with a satisfied click or an answer on the page.",
           "higher", "rate", "successful_sessions", "sessions"),
    Metric("time_to_first_click", "Time to first click",
           "The mean seconds from a search to its first click.",
           "lower", "seconds", "first_click_seconds", "clicked"),
    Metric("first_click_rank", "First click rank",
           "The mean position of a search's earliest click.",
           "lower", "number", "first_click_ranks", "ranked_first_clicks"),
    Metric("mean_reciprocal_rank", "Mean reciprocal rank",
           "One over the best clicked position, and 0 with no click, averaged over searches.",
           "higher", "number", "reciprocal_ranks", "ranked_searches"),
    Metric("time_to_success", "Time to success",
           "The mean seconds from a session's start to its first satisfied click.",
           "lower", "seconds", "success_seconds", "satisfied_sessions"),
    Metric("searches_per_session", "Searches per session",
           "The mean number of searches in a session.",
           "neither", "number", "searches", "sessions"),
    Metric("sessions_per_user", "Sessions per user",
           "The mean number of sessions of an exposed user.",
           "higher", "number", "sessions", "users"),
    Metric("return_rate", "Return rate",
           "The share of users with a session on a later day than their first.",
           "higher", "rate", "returned", "users"),
    Metric("latency_p95", "Latency, 95th percentile",
           "The time that 95% of searches were answered within.",
           "lower", "milliseconds", "latency_ms", "timed_searches", quantile=0.95),
)}
# fmt: on

DEFAULT_PRIMARY = "satisfied_click_rate"
DEFAULT_GUARDRAILS = ("session_success_rate", "reformulation_rate", "abandonment_rate", "zero_results_rate")
HEADLINE = ("satisfied_click_rate", "reformulation_rate", "abandonment_rate")
