"""What to simulate: the traffic, and what each arm does to it."""

from datetime import UTC, datetime
from typing import Literal

from msgspec import Struct


class Traffic(Struct, frozen=True, kw_only=True):
    """How people search under the control. The defaults give about 10 events a user in two weeks, plus history."""

    new_users: float = 0.35
    # The share of the users who come only in the history, and so never enter the experiment.
    lapsed_users: float = 0
    history_days: int = 14
    # The mean rate of visits after the one that every user makes, and the sigma of its log-normal spread.
    returns_per_day: float = 0.135
    activity_skew: float = 1.1
    # The share of searches whose results the arms change. The query decides which.
    trigger_rate: float = 0.2
    distinct_queries: int = 20_000
    # In a corpus, the share of a user's searches that are for their one favourite query.
    favourite_query: float = 0.3
    zero_results: float = 0.04
    answered: float = 0.08
    # The chance of rewording a search that failed.
    retry: float = 0.5
    median_latency_ms: float = 120
    # The chance that a satisfied click leads to a purchase.
    purchase: float = 0.08


class Effect(Struct, frozen=True, kw_only=True):
    """How an arm differs from the control. Chances change absolutely: 0.01 is one point."""

    # The change in the chance of a satisfied click, on triggered searches.
    satisfaction: float = 0
    # A further change in that chance on particular queries, such as (("laptop", 0.3), ("toaster", -0.3)), whose
    # results the arm also reshuffles. They must be triggered ones, which `vocabulary.triggered_queries` lists.
    queries: tuple[tuple[str, float], ...] = ()
    # The chance that a triggered search ends in one short click, whatever would have happened.
    clickbait: float = 0
    # The fall in the chance of a retry after a triggered search fails.
    giving_up: float = 0
    # The change in the chance of a satisfied click, on untriggered searches after a user's first triggered one.
    spillover: float = 0
    # Added to every search.
    latency_ms: float = 0
    # All of the above halve with each such span since the user's first exposure.
    half_life_days: float = float("inf")
    # All of the above reach only the users with this attribute, such as ("device", "mobile").
    segment: tuple[str, str] | None = None
    # The share of the arm's users missing from the log: a sample-ratio mismatch.
    lost_users: float = 0


class Arm(Struct, frozen=True):
    name: str
    effect: Effect = Effect()
    weight: float = 1


class Scenario(Struct, frozen=True, kw_only=True):
    experiment: str = "simulated"
    # The first is the control.
    arms: tuple[Arm, ...] = (Arm("control"), Arm("treatment"))
    users: int = 10_000
    days: int = 14
    start: datetime = datetime(2026, 1, 5, tzinfo=UTC)
    traffic: Traffic = Traffic()
    # Empty rankings cannot differ, so with those a search that finds nothing is never triggered.
    trigger_log: Literal["flag", "rankings"] | None = "flag"
