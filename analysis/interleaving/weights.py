"""How much a click and a user count. Neither weight may see which ranker was clicked, or blind clicks would earn credit."""

import numpy as np

from analysis.stats.moments import Floats


def click_weight(ranks: Floats) -> Floats:
    """The credit for a click at each rank, from 1. Pairwise preference has weights of its own."""
    return 1 / np.sqrt(ranks)


def user_weight(impressions: Floats, clicked: Floats, total: Floats) -> Floats:
    """The factor on each user's credit, from their impressions, those with a click, and both rankers' credit in all."""
    return 1 / np.sqrt(np.maximum(clicked, 1))
