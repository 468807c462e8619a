"""Whether the arms have the shares of users that the split promised."""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc

MISMATCH_P = 0.001


def sample_ratio_p(counts: Sequence[int], split: Sequence[float]) -> float | None:
    """Pearson's chi-square test, in which an arm with no users counts too. None when nobody was exposed."""
    if not sum(counts):
        return None
    expected = np.array(split) * sum(counts) / sum(split)
    return float(chdtrc(len(counts) - 1, ((np.array(counts) - expected) ** 2 / expected).sum()))
