"""The examination curve of the position-based model: P(click) = examination(rank) × attractiveness(query, result).

A prior that pulls attractiveness to a common mean would bend the curve towards the raw click rate, because rankers put
better results higher and most pairs are rare. So the curve is fitted under the scale-free prior, 1 / attractiveness.
With Poisson counts that leaves only how each pair's clicks divide among its ranks, whose score has mean zero however
rare the pair is, for binomial counts too (Hausman, Hall and Griliches, 1984; Wooldridge, 1999).
"""

from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse
from scipy.sparse.csgraph import connected_components

from analysis.offline.clicks.counts import Counts
from analysis.stats.moments import Floats

Z = 1.96
# A rank is known once its 95% interval is within this factor of its estimate.
WIDEST_FACTOR = 1.5
PLAIN_STEPS = 10
TOLERANCE = 1e-8


class Curve(NamedTuple):
    """By rank. A rank that no result connects to the first has an infinite error."""

    examination: Floats
    log_error: Floats

    @property
    def is_known(self) -> np.ndarray:
        return Z * self.log_error <= np.log(WIDEST_FACTOR)

    def known(self) -> list[float | None]:
        return [float(value) if known else None for value, known in zip(self.examination, self.is_known, strict=True)]

    def interval(self, rank: int) -> tuple[float, float]:
        value, factor = float(self.examination[rank]), float(np.exp(Z * self.log_error[rank]))
        return value / factor, value * factor


def fit_curve(counts: Counts) -> Curve:
    """A rank that is not connected keeps its raw click rate, over that of the first."""
    rate = counts.click_rate()
    examination, error = rate / rate[0], np.append(0, np.full(len(rate) - 1, np.inf))
    shown, clicks = (sparse.csr_array((counts[name], (counts.pair, counts.rank))) for name in ("shown", "clicks"))
    ranks = _connected(shown, clicks)
    if len(ranks) > 1:
        shown, clicks = shown[:, ranks], clicks[:, ranks]
        moved = np.flatnonzero(((shown > 0).sum(axis=1) > 1) & (clicks.sum(axis=1) > 0))
        shown, clicks = shown[moved], clicks[moved]
        if (fitted := _converge(shown, clicks, examination[ranks])) is not None:
            examination[ranks], error[ranks[1:]] = fitted, _log_errors(shown, clicks, fitted)
    return Curve(examination, error)


def _connected(shown: sparse.csr_array, clicks: sparse.csr_array) -> np.ndarray:
    """The ranks with a finite estimate: results clicked at one and shown at another lead from the first and back."""
    _, component = connected_components((clicks.T @ shown) > 0, connection="strong")
    return np.flatnonzero(component == component[0])


def _converge(shown: sparse.csr_array, clicks: sparse.csr_array, start: Floats) -> Floats | None:
    of_pair, at_rank = clicks.sum(axis=1), clicks.sum(axis=0)

    def em_step(logs: Floats) -> Floats:
        attractiveness = of_pair / (shown @ np.exp(np.append(0, logs)))
        examination = at_rank / (attractiveness @ shown)
        return np.log(examination[1:] / examination[0])

    logs = np.log(start[1:])
    for _ in range(PLAIN_STEPS):
        logs = em_step(logs)
    # EM crawls where results seldom move, so a root finder takes it the rest of the way to its fixed point.
    found = optimize.root(lambda logs: em_step(logs) - logs, logs, method="lm", tol=TOLERANCE**1.5)
    return np.exp(np.append(0, found.x)) if np.abs(found.fun).max() < TOLERANCE else None


def _log_errors(shown: sparse.csr_array, clicks: sparse.csr_array, examination: Floats) -> Floats:
    """The larger of the model's standard errors and those clustered by pair, which allow for users who come back."""
    looks = shown @ sparse.diags_array(examination)
    shares = sparse.diags_array(1 / looks.sum(axis=1)) @ looks
    expected = sparse.diags_array(clicks.sum(axis=1)) @ shares
    information = np.diag(expected.sum(axis=0)) - (shares.T @ expected).toarray()
    residuals = clicks - expected
    variance = np.linalg.inv(information[1:, 1:])
    clustered = variance @ (residuals.T @ residuals).toarray()[1:, 1:] @ variance
    return np.sqrt(np.maximum(variance.diagonal(), clustered.diagonal()))
