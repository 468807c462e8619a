"""Whether the position-based model finds how often each rank is looked at, where that is 1 / rank."""

from dataclasses import dataclass

import numpy as np

from analysis.offline.clicks.counts import Counts
from analysis.offline.clicks.position import fit_curve
from calibration.searchers import RANKERS
from calibration.suite import Claim, Study
from tiebreak.simulator.browsing import popularity
from tiebreak.simulator.corpus import EXAMINATION, draw_corpus

TOLERANCE = 0.03
RECOVERED = Claim("The curve is within 0.03 of 1 / rank at every rank", least=0.95)
COVERED = Claim("The 95% interval at rank 2 holds the truth", least=0.95)
RAW = Claim("A wrong method: the raw click rate is within 0.03", least=0.95, false=True)


@dataclass(frozen=True)
class PositionBias:
    title: str
    searches: int
    queries: int

    def run(self, rng: np.random.Generator) -> dict[Claim, bool]:
        counts = self._counts(rng)
        curve, rate = fit_curve(counts), counts.click_rate()
        low, high = curve.interval(1)
        return {
            RECOVERED: bool(curve.is_known.all() and np.abs(curve.examination - EXAMINATION).max() <= TOLERANCE),
            COVERED: low <= EXAMINATION[1] <= high,
            RAW: bool(np.abs(rate / rate[0] - EXAMINATION).max() <= TOLERANCE),
        }

    def _counts(self, rng: np.random.Generator) -> Counts:
        """An A/B test of two rankers that both put better results higher. Most queries are rare."""
        corpus = draw_corpus(self.queries, RANKERS, rng)
        pages = np.stack(list(corpus.rankings.values()))
        searches = rng.multinomial(self.searches // len(RANKERS), popularity(self.queries), len(RANKERS))
        ranker, query, rank = np.indices(pages.shape).reshape(3, -1)
        shown, document = searches[ranker, query], pages.ravel()
        clicks = rng.binomial(shown, EXAMINATION[rank] * corpus.attractiveness[0, query, document])
        columns = {"shown": shown.astype(float), "clicks": clicks.astype(float)}
        return Counts(query * (pages.max() + 1) + document, rank, columns)


STUDIES: list[Study] = [PositionBias("Click model: 200,000 searches for 2,000 queries, in an A/B test", 200_000, 2_000)]
