"""How much a click and a user count. No weight may see which ranker was clicked, or blind clicks would earn credit.

`python -m benchmarks interleaving` compares these rules with others.
"""

import numpy as np

from analysis.stats.moments import Floats

# Each of a user's impressions counts half when they have this many.
HEAVY_USER = 50


def click_weight(ranks: Floats) -> Floats:
    """The credit for a click at each rank, from 1. Pairwise preference has weights of its own.

    Clicks already thin out down the page. Discounting them again helps some pairs of rankers, hurts others, and more
    often picks the worse one.
    """
    return np.ones_like(ranks)


def user_weight(impressions: Floats, clicked: Floats, total: Floats) -> Floats:
    """The factor on each user's credit. One person's searches are alike, so each further one says less."""
    return 1 / (1 + impressions / HEAVY_USER)
