"""Where to cap a heavy-tailed metric. The threshold is pooled across the arms, so it favours none."""

import math

from analysis.stats.moments import Floats

TAIL = 0.001
# The tail is heavy when its users hold this share of the sum of squares.
HEAVY = 0.25
FEWEST_USERS = 100


def tail_size(users: int) -> int:
    """How many of the largest values `choose_cap` needs, among so many users with a value other than zero."""
    return math.ceil(users * TAIL) + 1


def choose_cap(largest: Floats, users: int, squares: float) -> float | None:
    """From the largest sizes in falling order, and the sum of all the squares. None when the tail is light."""
    if users < FEWEST_USERS or largest[0] == largest[-1]:
        return None
    return float(largest[-1]) if (largest[:-1] ** 2).sum() > HEAVY * squares else None
