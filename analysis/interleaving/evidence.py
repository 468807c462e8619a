"""All that the statistics see of an interleaving experiment: moments and small tables."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from analysis.evidence import Evidence
from analysis.interleaving.weights import user_weight
from analysis.stats.moments import Floats, Moments

PAIRWISE = "pairwise_preference"
# In `Duel.slots`, beside the ranks from 1.
FIRST_PICKS, ALL_SLOTS = 0, -1
USER_COLUMNS = ("credit", "total", "impressions", "clicked", "wins_a", "wins_b")


def user_moments(users: Mapping[str, Floats], plain: bool = False) -> Moments:
    """From each user's sums of `USER_COLUMNS`. `credit` is a's less b's, and `total` is both together."""
    weight = 1 if plain else user_weight(users["impressions"])
    return Moments.from_columns(
        {name: users[name] for name in USER_COLUMNS}
        | {
            "credit": weight * users["credit"],
            "total": weight * users["total"],
            "lead": users["wins_a"] - users["wins_b"],
            "credited": users["total"] > 0,
        }
    )


class QueryTally(NamedTuple):
    query: str
    users: int
    wins_a: int
    wins_b: int
    # The sum of the users' credits, and of their squares.
    credit: float
    squares: float


class Slots(NamedTuple):
    a: int
    b: int
    # The sum of each user's squared difference.
    squares: float


@dataclass(frozen=True)
class Duel:
    """Two rankers. Its moments come from `user_moments`."""

    a: str
    b: str
    moments: Moments
    # All up to the end of each day.
    daily: dict[date, Moments] = field(default_factory=dict)
    queries: list[QueryTally] = field(default_factory=list)
    slots: dict[int, Slots] = field(default_factory=dict)


@dataclass(frozen=True)
class ListCounts:
    """Impressions, with those that had to be left out."""

    logged: int = 0
    unknown_team: int = 0
    unreadable: int = 0
    misfit: int = 0
    # Misfits by one or two results, as after an advert or a filter. Teams for only the top of a list miss by more.
    shifted: int = 0
    # Those that say whether the rankers' lists differ, and those where they do.
    compared: int = 0
    differing: int = 0
    methods: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class MergeEvidence(Evidence):
    """Everyone is in one arm. The primary metric's place in `observed` holds satisfied impressions over impressions."""

    method: str
    credit: str
    duels: list[Duel]
    lists: ListCounts = field(default_factory=ListCounts)
    # Documents that earned credit, but have no known place in a list.
    unplaced: int = 0
    # Those that only their position places.
    by_position: int = 0
    # Clicks that were logged at position 0.
    zero_positions: int = 0
