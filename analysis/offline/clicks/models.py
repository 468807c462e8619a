"""The two click models, and how well each predicts the clicks of users that it was not fitted to."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy import optimize
from scipy.stats import nbinom

from analysis.engine import Engine
from analysis.offline.clicks.counts import Counts
from analysis.offline.clicks.log import DEEPEST_RANK, HELD_OUT, Log, count
from analysis.offline.clicks.position import Curve, fit_curve
from analysis.stats.moments import Floats
from ingest.errors import InputError

# No click is taken to be impossible, or certain.
CHANCES = (1e-6, 0.999)
PRIOR_SHAPES = (0.1, 100)
PAIRS_FOR_PRIOR = 50_000
SATISFACTION_PRIOR_CLICKS = 5


class Fitted(NamedTuple):
    log: Log
    # What results that moved say of position. Whichever the model, this tells whether the log can say.
    curve: Curve
    examination: Floats
    # By pair: the chance of a click once it is looked at, and how many looks that rests on.
    attractiveness: Floats
    looks: Floats
    # Summed over the held-out users' results.
    log_likelihood: float


def position_based(engine: Engine) -> Fitted:
    log = _with_clicks(count(engine))
    counts, training = log.everyone, log.everyone - log.held_out
    trained = fit_curve(training).examination[counts.rank]
    chance = trained * _attractiveness(training, training["shown"] * trained)[counts.pair]
    unseen = training.by_pair(training["shown"])[counts.pair] == 0
    chance = np.where(unseen, training.click_rate()[counts.rank], chance)

    curve = fit_curve(counts)
    looks = counts["shown"] * np.where(curve.is_known, curve.examination, 0)[counts.rank]
    likelihood = _log_likelihood(log.held_out, chance)
    return Fitted(log, curve, curve.examination, _attractiveness(counts, looks), counts.by_pair(looks), likelihood)


def simplified_dbn(engine: Engine) -> Fitted:
    """Users read down to their last click, or to the end if they make none (Chapelle and Zhang, 2009, section 5)."""
    engine.run(f"""
        CREATE TABLE last_clicks AS
        SELECT head, max(rank) AS last_rank FROM keyed_shown WHERE clicked AND rank <= {DEEPEST_RANK} GROUP BY head;
        CREATE VIEW cascade_shown AS
        SELECT *, coalesce(rank <= last_rank, true) AS read FROM keyed_shown LEFT JOIN last_clicks USING (head)
    """)
    log = _with_clicks(count(engine, "cascade_shown", looks="read", stops="rank = last_rank"))
    counts = log.everyone
    read = counts.by_rank(counts["looks"]) / np.maximum(counts.by_rank(counts["shown"]), 1)
    attractiveness, looks = _attractiveness(counts, counts["looks"]), counts.by_pair(counts["looks"])
    return Fitted(log, fit_curve(counts), read, attractiveness, looks, _cascade_log_likelihood(engine, log))


def rank_only_log_likelihood(log: Log) -> float:
    return _log_likelihood(log.held_out, (log.everyone - log.held_out).click_rate()[log.held_out.rank])


def _with_clicks(log: Log) -> Log:
    if not log.everyone["clicks"].any():
        raise InputError("No click has the `search_id` of a search and a `doc_id` among that search's `results`.")
    return log


def _log_likelihood(counts: Counts, chance: Floats) -> float:
    chance = np.clip(chance, *CHANCES)
    return float(counts["clicks"] @ np.log(chance) + (counts["shown"] - counts["clicks"]) @ np.log1p(-chance))


def _cascade_log_likelihood(engine: Engine, log: Log) -> float:
    """After the last click, the user either was satisfied or read on and liked nothing."""
    training = log.everyone - log.held_out
    stops, clicks = training.by_pair(training["stops"]), training.by_pair(training["clicks"])
    usual = (stops.sum() + 0.5) / (clicks.sum() + 1)
    estimates = {
        "pair": log.pairs,
        "attracts": _attractiveness(training, training["looks"]),
        "satisfies": (stops + SATISFACTION_PRIOR_CLICKS * usual) / (clicks + SATISFACTION_PRIOR_CLICKS),
    }
    engine.attach_table("estimates", pa.table(estimates))
    ((total,),) = engine.rows(f"""
        WITH searches AS (
            SELECT
                sum(CASE WHEN clicked THEN ln(attracts) WHEN read THEN ln(1 - attracts) ELSE 0 END)
                + sum(CASE WHEN clicked AND rank < last_rank THEN ln(1 - satisfies) ELSE 0 END) AS down_to_last,
                max(CASE WHEN rank = last_rank THEN satisfies ELSE 0 END) AS satisfied,
                product(CASE WHEN read THEN 1 ELSE 1 - attracts END) AS liked_nothing
            FROM cascade_shown JOIN estimates USING (pair) WHERE {HELD_OUT} AND rank <= {DEEPEST_RANK} GROUP BY head
        )
        SELECT coalesce(sum(down_to_last + ln(satisfied + (1 - satisfied) * liked_nothing)), 0) FROM searches
    """)
    return float(total)


def _attractiveness(counts: Counts, looks: Floats) -> Floats:
    """Each pair's clicks for a look, under a gamma prior whose mean is that of the pairs usually shown at its rank."""
    clicks, looks = counts.by_pair(counts["clicks"] * (looks > 0)), counts.by_pair(looks)
    # A pair that these counts never show still has cells, which stand in.
    weight = counts["shown"] + 1e-9
    usual_rank = np.rint(counts.by_pair(weight * counts.rank) / counts.by_pair(weight)).astype(int)
    # Pairs count about alike here, or a few popular queries would set the prior for all the rare ones.
    share = 1 / (looks + 10)
    overall = (clicks @ share + 0.05) / (looks @ share + 0.1)
    mean = (np.bincount(usual_rank, clicks * share) + overall) / (np.bincount(usual_rank, looks * share) + 1)
    shape = _prior_shape(clicks, looks * mean[usual_rank])
    return np.clip((clicks + shape) / (looks + shape / mean[usual_rank]), *CHANCES)


def _prior_shape(clicks: Floats, expected: Floats) -> float:
    """By empirical Bayes. Pairs are in the order of their hashes, so the first are a random sample."""
    sample = np.flatnonzero(expected > 0)[:PAIRS_FOR_PRIOR]
    clicks, expected = clicks[sample], expected[sample]

    def misfit(log_shape: float) -> float:
        shape = np.exp(log_shape)
        return -float(nbinom.logpmf(clicks, shape, shape / (shape + expected)).sum())

    return float(np.exp(optimize.minimize_scalar(misfit, bounds=np.log(PRIOR_SHAPES), options={"xatol": 0.02}).x))
