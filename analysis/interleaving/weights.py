"""How much a user counts. No weight may see which ranker was clicked, or blind clicks would earn credit.

`python -m benchmarks interleaving` compares this rule with others.
"""

from analysis.stats.moments import Floats

# Each of a user's impressions counts half when they have this many.
HEAVY_USER = 50


def user_weight(impressions: Floats) -> Floats:
    """The factor on each user's credit. One person's searches are alike, so each further one says less."""
    return 1 / (1 + impressions / HEAVY_USER)
