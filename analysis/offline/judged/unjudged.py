"""Whether a run lost only because its results were never judged, and so count as not relevant."""

import numpy as np
from ir_measures import Measure

from analysis.offline.judged import measures, paired
from analysis.offline.judged.collection import Collection, Pairs

# How far down results are filled in, for a measure with no cutoff.
DEPTH = 100
DRAWS = 5
# Qrels with a smaller share of zeros are a list of the relevant documents.
FEWEST_ZEROS = 0.25
# In such a list unjudged is the usual way to say not relevant, so a worse run has a somewhat larger share.
EXPECTED_GAP = 0.2


def share(collection: Collection, run: Pairs, depth: int) -> float:
    return float(np.isnan(collection.qrels.look_up(collection.judged(run).top(depth).keys)).mean())


def lists_only_relevant(collection: Collection) -> bool:
    return not collection.from_clicks and (collection.qrels.values <= 0).mean() < FEWEST_ZEROS


def could_explain(collection: Collection, measure: Measure, winner: Pairs, loser: Pairs, lead: np.ndarray) -> bool:
    """Whether the winner's lead by query goes once unjudged results are graded like judged ones of similar rank."""
    depth = measure.params.get("cutoff", DEPTH)
    qrels, winner, loser = collection.qrels, collection.judged(winner).top(depth), collection.judged(loser).top(depth)
    gap = _unjudged_among_favoured(qrels, loser, winner) - _unjudged_among_favoured(qrels, winner, loser)
    if gap <= (EXPECTED_GAP if lists_only_relevant(collection) else 0):
        return False

    def lead_on(grades: Pairs) -> np.ndarray:
        return measures.score([measure], grades, winner)[0] - measures.score([measure], grades, loser)[0]

    random = np.random.default_rng(0)
    filled = np.mean([lead_on(_filled(qrels, winner, loser, random)) for _ in range(DRAWS)], axis=0)
    return not paired.shows(paired.differences(lead_on(qrels), lead + filled), 1)


def _unjudged_among_favoured(qrels: Pairs, run: Pairs, other: Pairs) -> float:
    """Over the results that `run` ranks higher than `other` does, weighted by their gain in reciprocal rank."""
    gain = (1 / run.values - np.nan_to_num(1 / other.look_up(run.keys))).clip(min=0)
    return float(np.average(np.isnan(qrels.look_up(run.keys)), weights=gain)) if gain.any() else 0.0


def _filled(qrels: Pairs, first: Pairs, second: Pairs, random: np.random.Generator) -> Pairs:
    keys = np.union1d(first.keys, second.keys)
    grades = qrels.look_up(keys)
    unjudged = np.isnan(grades)
    # Bands of the better of a result's two ranks: 1, 2 to 3, 4 to 7 and so on.
    bands = np.log2(np.fmin(first.look_up(keys), second.look_up(keys))).astype(int)
    for band in np.unique(bands[unjudged]):
        alike, gaps = grades[~unjudged & (bands == band)], unjudged & (bands == band)
        grades[gaps] = random.choice(alike if len(alike) else qrels.values, gaps.sum())
    return Pairs.of(np.append(qrels.keys, keys[unjudged]), np.append(qrels.values, grades[unjudged]))
