"""Fisher's exact test, for many tables at once. It holds for any counts and any split."""

import numpy as np
from scipy.special import gammaln

from analysis.stats.moments import Floats

# Sums of fractions that are whole but for rounding error.
SLACK = 1e-6


def fisher_p(hits_a: Floats, size_a: Floats, hits_b: Floats, size_b: Floats) -> Floats:
    """Twice the one-sided p-value. A unit may be part of a hit; the totals are then rounded against a difference."""
    a, b = np.stack([hits_a, size_a]), np.stack([hits_b, size_b])
    (high, high_size), (low, low_size) = np.where(hits_a * size_b > hits_b * size_a, [a, b], [b, a])
    high, low = np.floor(high + SLACK), np.ceil(low - SLACK)
    apart = high * low_size > low * high_size
    p_values = np.ones(len(high))
    p_values[apart] = np.minimum(1, 2 * _upper_tail(np.stack([high, high_size - high, low, low_size - low])[:, apart]))
    return p_values


def _upper_tail(cells: Floats) -> Floats:
    """The chance of each table (a, b, c, d) or one with a larger a, given its margins. `a` is above its mean."""
    a, b, c, d = cells
    margins = gammaln(np.stack([a + b, c + d, a + c, b + d]) + 1).sum(axis=0)
    term = np.exp(margins - gammaln(cells + 1).sum(axis=0) - gammaln(a + b + c + d + 1))
    total, open_, step = term.copy(), np.arange(len(a)), 0
    while len(open_):
        a, b, c, d = cells[:, open_]
        term = term * (b - step) * (c - step) / ((a + step + 1) * (d + step + 1))
        total[open_] += term
        going = term > 1e-12 * total[open_]
        open_, term, step = open_[going], term[going], step + 1
    return np.asarray(total)
