"""What the engine finds about queries, before the look's own threshold is known."""

from dataclasses import dataclass
from typing import NamedTuple

from analysis.queries.result import QUERIES_SHOWN, MovedQuery
from analysis.result import Scope
from analysis.stats.moments import Moments
from assignment.metrics import Metric

# In the two arms together. With fewer, a query may identify someone, and could hardly be significant.
FEWEST_USERS = 20
# Over all variants, which keeps a snapshot small however many there are.
MOST_SHOWN = 80


class Candidates(NamedTuple):
    """One variant's queries that are significant at one look, the clearest first."""

    tested: int
    gains: list[MovedQuery]
    losses: list[MovedQuery]


class Group(NamedTuple):
    queries: int
    share: float
    # For each arm, of "numerator" and "denominator" over the users who typed one of its queries.
    moments: list[Moments]


@dataclass(frozen=True)
class QueryEvidence:
    metric: Metric
    scope: Scope
    candidates: dict[str, Candidates]
    groups: dict[str, Group]


def shown_per_side(variants: int) -> int:
    return max(1, min(QUERIES_SHOWN, MOST_SHOWN // (2 * variants)))
