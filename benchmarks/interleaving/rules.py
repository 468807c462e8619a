"""Rules of credit for two rankers, on arrays. Each gives, by user, the first ranker's credit less the second's."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from calibration.credit import RANK, Merged
from tiebreak.simulator.browsing import Clicks
from tiebreak_sdk.merging import Method

Credit = Callable[[Merged, np.ndarray], np.ndarray]


class Rule(NamedTuple):
    method: Method
    credit: Credit
    satisfied: bool = False

    def __call__(self, merged: Merged, clicks: Clicks) -> np.ndarray:
        return self.credit(merged, clicks.satisfied if self.satisfied else clicks.clicked)


def wins(merged: Merged, hits: np.ndarray) -> np.ndarray:
    return merged.by_user(np.sign(merged.credit(hits)))


def summed(merged: Merged, hits: np.ndarray) -> np.ndarray:
    return merged.by_user(merged.credit(hits))


def by_rank(merged: Merged, hits: np.ndarray) -> np.ndarray:
    return merged.by_user(merged.credit(hits, 1 / RANK))


def by_root_rank(merged: Merged, hits: np.ndarray) -> np.ndarray:
    return merged.by_user(merged.credit(hits, RANK**-0.5))


def by_search_clicks(merged: Merged, hits: np.ndarray) -> np.ndarray:
    return merged.by_user(merged.credit(hits) / np.maximum(hits.sum(axis=1), 1))


def by_user_clicks(merged: Merged, hits: np.ndarray) -> np.ndarray:
    return summed(merged, hits) / np.maximum(merged.by_user(hits.sum(axis=1)), 1) ** 0.5


def user_votes(merged: Merged, hits: np.ndarray) -> np.ndarray:
    return np.sign(summed(merged, hits))


def by_repeats(merged: Merged, hits: np.ndarray) -> np.ndarray:
    return merged.by_user(merged.credit(hits) / merged.repeats**0.5)


def damped(merged: Merged, hits: np.ndarray) -> np.ndarray:
    return merged.weighed(hits)


def by_disagreement(merged: Merged, hits: np.ndarray) -> np.ndarray:
    return merged.weighed(hits, merged.disagreement)


def pairwise(merged: Merged, hits: np.ndarray) -> np.ndarray:
    """Oosterhuis and de Rijke, 2017: a click beats the skipped results above it and the one just below it."""
    rankings = np.stack(list(merged.corpus.rankings.values()))
    both = rankings[0][:, :, None] == rankings[1][:, None, :]
    choices = RANK + 1 - np.einsum("qrr->qr", both.cumsum(axis=1).cumsum(axis=2))
    search, upper = np.nonzero(hits)
    ranks, best = merged.ranks[:, search], merged.ranks.min(axis=0)[search]
    clicked = np.arange(len(search)), upper
    early, late = (pick(best, best[clicked][:, None]) for pick in (np.minimum, np.maximum))
    place = upper[:, None] + 1
    counts = ~hits[search] & (place + 1 >= RANK) & (np.minimum(RANK, place) >= late)
    # The chance that the earlier of the two was still unshown when the later could first be drawn.
    waits = (early[..., None] <= RANK) & (late[..., None] > RANK) & counts[..., None]
    chance = np.where(waits, 1 - 1 / choices[merged.visits.query[search], None], 1).prod(axis=2)
    first, second = (np.sign(rank - rank[clicked][:, None]) for rank in ranks)
    return merged.by_user(np.bincount(search, (counts * (first - second) / chance).sum(axis=1), len(hits)))


CLASSIC, DEFAULT = "Team draft, wins (classic)", "Pairs, damped and by disagreement (default)"
RULES = {
    CLASSIC: Rule("team_draft", wins),
    "Team draft, clicks summed": Rule("team_draft", summed),
    "Pairwise preference": Rule("pairwise_preference", pairwise),
    "Pairs, wins": Rule("competitive_pairs", wins),
    "Pairs, clicks summed": Rule("competitive_pairs", summed),
    "Pairs, by 1 / rank": Rule("competitive_pairs", by_rank),
    "Pairs, by 1 / √rank": Rule("competitive_pairs", by_root_rank),
    "Pairs, by 1 / search's clicks": Rule("competitive_pairs", by_search_clicks),
    "Pairs, by 1 / √user's clicks": Rule("competitive_pairs", by_user_clicks),
    "Pairs, one vote a user": Rule("competitive_pairs", user_votes),
    "Pairs, by 1 / √repeats": Rule("competitive_pairs", by_repeats),
    "Pairs, heavy users damped": Rule("competitive_pairs", damped),
    DEFAULT: Rule("competitive_pairs", by_disagreement),
}
# Cranfield's users have no dwell, so these are for the simulator's alone.
SATISFIED = {f"{name}, satisfied clicks": RULES[name]._replace(satisfied=True) for name in (CLASSIC, DEFAULT)}
