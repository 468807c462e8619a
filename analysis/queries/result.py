"""Which queries moved, as part of a result."""

from typing import Literal

from msgspec import Struct

# The queries tested are those that most users typed, and of each direction only the clearest are listed.
MOST_QUERIES = 1000
QUERIES_SHOWN = 10


class Lists(Struct, frozen=True):
    """The top results of both arms: as both ranked the same search, or as each showed them to its own users."""

    source: Literal["rankings", "results"]
    control: list[str]
    variant: list[str]


class MovedQuery(Struct, frozen=True, kw_only=True, omit_defaults=True):
    query: str
    # In the control and the variant together.
    users: int
    searches: int
    control_value: float
    value: float
    delta: float
    p_value: float
    adjusted_p_value: float
    lists: Lists | None = None


class QueryGroup(Struct, frozen=True, kw_only=True, omit_defaults=True):
    group: str
    # Its distinct queries and its share of the searches, over all arms.
    queries: int
    share: float
    control_value: float | None = None
    value: float | None = None
    delta: float | None = None
    ci: tuple[float, float] | None = None
    p_value: float | None = None
    significant: bool = False
    approximate: bool = False
    unavailable: str | None = None


class QueryMoves(Struct, frozen=True, kw_only=True):
    """One variant against the control."""

    variant: str
    metric: str
    scope: str
    # A query that fewer users typed is neither tested nor named.
    fewest_users: int
    tested: int
    # How many are significant. `gains` and `losses` have the clearest of them, those that weigh most first.
    gained: int
    lost: int
    gains: list[MovedQuery]
    losses: list[MovedQuery]
    groups: list[QueryGroup]
