"""The parts of a result that only an interleaving experiment has."""

from datetime import date

from msgspec import Struct

Interval = tuple[float, float]


class PreferencePoint(Struct, frozen=True):
    """All up to the end of a day."""

    day: date
    credit: float
    ci: Interval | None


class QueryWins(Struct, frozen=True):
    query: str
    users: int
    wins_a: int
    wins_b: int
    significant: bool = False


class Preference(Struct, frozen=True, kw_only=True):
    """Two rankers. Positive numbers favour `a`."""

    a: str
    b: str
    impressions: int
    wins_a: int
    wins_b: int
    # Clicked impressions that neither won.
    ties: int
    delta_ab: float | None
    sign_test_p: float | None
    # How many independent impressions would give the per-user test's precision.
    effective_impressions: int | None = None
    # The per-user test, which decides: `a`'s credit less `b`'s, as a share of all the credit.
    credit: float | None = None
    std_error: float | None = None
    ci: Interval | None
    p_value: float | None
    # Corrected for the other pairs.
    adjusted_p_value: float | None = None
    preferred: str | None
    unavailable: str | None = None
    trend: list[PreferencePoint] = []
    queries: list[QueryWins] = []


class Merging(Struct, frozen=True, kw_only=True):
    """How the lists were merged and credited, and what the traffic would give an A/B test."""

    method: str
    credit: str
    users: int
    impressions: int
    # The share of searches on which the rankers' lists differ.
    differing: float | None = None
    # By ranker, the slots that it owned at each rank from 1.
    slots: dict[str, list[int]] = {}
    # The satisfied-click rate of these users, and the variance of its estimate times their number.
    satisfied_rate: float | None = None
    satisfied_variance: float | None = None
