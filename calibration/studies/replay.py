"""Whether estimates from a log have intervals that hold the new policy's true value 95% of the time."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa

from analysis.offline.replay.choice_log import Columns
from analysis.offline.replay.choice_report import ESTIMATORS, judge_choices
from analysis.offline.replay.ranking_report import RECIPROCAL, judge_ranking
from analysis.offline.replay.reranking import Log, Results, Searches
from analysis.offline.report import Report
from analysis.result import Interval
from calibration.searchers import RANKERS
from calibration.suite import Claim, Study
from tiebreak.simulator.browsing import Visits, click_chances, popularity
from tiebreak.simulator.corpus import EXAMINATION, Corpus, best_first, draw_corpus

USERS, QUERIES = 2_000, 30
FAVOURITE = 0.3
# Each user's chances are multiplied by one of these.
EAGERNESS = np.array([0.2, 0.6, 1.0, 2.2])
# By context and action.
REWARDS = np.array([[0.05, 0.10, 0.20, 0.30], [0.25, 0.20, 0.10, 0.05]])
UNIFORM = ((0.25, 0.25, 0.25, 0.25),) * 2
COLUMNS = Columns(action="a", reward="r", propensity="p", target="t", user="u", predicted="m", target_predicted="mt")


def _holds(what: str) -> Claim:
    return Claim(f"{what}: the 95% interval holds the truth", 0.95, 0.95, slack=0.01)


def _within(ci: Interval | None, truth: float) -> bool:
    return ci is not None and ci[0] <= truth <= ci[1]


def _coverage(report: Report, labels: dict[str, str], value: float, logged: float) -> dict[Claim, bool]:
    outcomes = {}
    for row in (row for row in report.metrics if row.metric in labels):
        outcomes[_holds(f"{labels[row.metric]}, value")] = _within(report.extra["values"][row.metric]["ci"], value)
        outcomes[_holds(f"{labels[row.metric]}, change")] = _within(row.ci, value - logged)
    return outcomes


def _visitors(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """For each visit, its user and their eagerness."""
    user = np.repeat(np.arange(USERS), rng.geometric(1 / 5, USERS))
    return user, rng.choice(EAGERNESS, USERS)[user]


@dataclass(frozen=True)
class SingleChoices:
    title: str
    # Each action's probability, by context.
    logging: tuple[tuple[float, ...], ...]
    target: tuple[tuple[float, ...], ...]

    def run(self, rng: np.random.Generator) -> dict[Claim, bool]:
        logging, target = np.array(self.logging), np.array(self.target)
        user, eagerness = _visitors(rng)
        context = rng.integers(2, size=USERS)[user]
        action = (rng.random((len(user), 1)) > logging.cumsum(axis=1)[context, :-1]).sum(axis=1)
        # The model is wrong: it knows nothing of the context.
        model = REWARDS[0]
        table = {
            "u": user,
            "a": action,
            "r": 1.0 * (rng.random(len(user)) < eagerness * REWARDS[context, action]),
            "p": logging[context, action],
            "t": 1.0 * target[context, action],
            "m": model[action],
            "mt": (target @ model)[context],
        }
        labels = {key: label for key, (label, _) in ESTIMATORS.items() if key != "replay" or self.logging == UNIFORM}
        value, logged = ((policy * REWARDS).sum(axis=1).mean() * EAGERNESS.mean() for policy in (target, logging))
        return _coverage(judge_choices(pa.table(table), COLUMNS, self.title), labels, value, logged)


@dataclass(frozen=True)
class Rankings:
    """The candidate reorders what the logged rankers show. With two of them, examination is fitted."""

    title: str
    rankers: int

    def run(self, rng: np.random.Generator) -> dict[Claim, bool]:
        corpus, pages, candidate = _rankers(self.rankers)
        user, eagerness = _visitors(rng)
        favourite, fresh = (rng.choice(QUERIES, size, p=popularity(QUERIES)) for size in (USERS, len(user)))
        query = np.where(rng.random(len(user)) < FAVOURITE, favourite[user], fresh)
        shown = pages[rng.integers(self.rankers, size=USERS)[user], query]
        clicked = rng.random(shown.shape) < click_chances(corpus, Visits(user, user, query, 0 * user, eagerness), shown)
        search, rank = np.indices(shown.shape).reshape(2, -1)
        new_rank = np.full_like(corpus.attractiveness[0], -1, int)
        np.put_along_axis(new_rank, candidate, np.arange(len(EXAMINATION)), axis=1)
        log = Log(
            Searches(user, query, np.full(len(user), len(EXAMINATION))),
            Results(search, query[search] * new_rank.shape[1] + shown.ravel(), rank, clicked.ravel()),
            new_rank.ravel(),
            np.full(QUERIES, len(EXAMINATION)),
        )
        report = judge_ranking(log, "candidate", RECIPROCAL if self.rankers == 1 else None)
        # The report is about the ranks whose examination is known.
        depth = len(report.extra["examination"])
        logged = float(np.mean([_true_clicks(corpus, page[:, :depth]) for page in pages]))
        return _coverage(report, {"ips": "Clicks a search"}, _true_clicks(corpus, candidate[:, :depth]), logged)


@cache
def _rankers(number: int) -> tuple[Corpus, np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    corpus = draw_corpus(QUERIES, RANKERS[:number], rng)
    pages = np.stack(list(corpus.rankings.values()))
    scores = np.log(corpus.attractiveness[0]) + rng.normal(0, 0.5, corpus.attractiveness.shape[1:])
    is_shown = (pages[..., None] == np.arange(scores.shape[1])).any(axis=(0, 2))
    return corpus, pages, best_first(np.where(is_shown, scores, -np.inf))


def _true_clicks(corpus: Corpus, pages: np.ndarray) -> float:
    appeal = np.take_along_axis(corpus.attractiveness[0], pages, axis=1)[None] * EAGERNESS[:, None, None]
    return float(popularity(QUERIES) @ np.minimum(appeal, corpus.ceiling).mean(axis=0) @ EXAMINATION[: pages.shape[1]])


STUDIES: list[Study] = [
    SingleChoices(
        "Replay: 2,000 users, uniform logging and a deterministic policy", UNIFORM, ((0, 0, 0, 1), (1, 0, 0, 0))
    ),
    SingleChoices(
        "Replay: 2,000 users, uneven logging and a random policy",
        ((0.6, 0.25, 0.1, 0.05), (0.1, 0.2, 0.3, 0.4)),
        ((0.1, 0.1, 0.3, 0.5), (0.5, 0.3, 0.1, 0.1)),
    ),
    Rankings("Replay of a ranking: 2,000 users of one ranker, with examination given", 1),
    Rankings("Replay of a ranking: 2,000 users of an A/B test, with examination fitted", 2),
]
