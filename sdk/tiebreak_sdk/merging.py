"""Merging several rankings into one list, so that clicks on it say which ranker people prefer.

Every method builds its list from the top and never looks at `k` but to stop, so a longer list extends a shorter one.
"""

import struct
from collections.abc import Callable, Hashable, Iterable, Mapping
from hashlib import shake_128
from itertools import filterfalse, islice
from operator import index
from typing import Any, Literal, NamedTuple

Method = Literal["competitive_pairs", "team_draft", "pairwise_preference"]
Rankings = Mapping[str, Iterable[Hashable]]
# Given n, one of 0 to n - 1, each as likely as the others.
Draw = Callable[[int], int]

_Lists = dict[str, list[Any]]
# The results in order, each with its owner.
_Shown = dict[Any, str | None]
_END = object()


class Merged(NamedTuple):
    results: list[Any]
    # The ranker that owns each result, or None. Pairwise preference has no owners: its credit comes from the rankings.
    teams: list[str | None]


def interleave(rankings: Rankings, k: int, seed: str, method: Method = "competitive_pairs") -> Merged:
    """Up to `k` results from the rankers' lists. One seed always gives one list, and a larger `k` continues it."""
    lists = distinct(rankings, k)
    # A round places at least one result, and takes one draw fewer than there are rankers.
    count = (min(k, sum(map(len, lists.values()))) + 1) * (len(lists) - 1) if lists else 0
    stream = shake_128(str(seed).encode(errors="surrogatepass")).digest(4 * count)
    word = iter(struct.unpack(f"<{count}I", stream)).__next__
    return _merge(lists, k, lambda n: word() % n, method)


def merge(rankings: Rankings, k: int, draw: Draw, method: Method = "competitive_pairs") -> Merged:
    """`interleave` with the random choices left to `draw`, so that they can be enumerated."""
    return _merge(distinct(rankings, k), k, draw, method)


def distinct(rankings: Rankings, k: int) -> _Lists:
    """Each ranking with every result at its best rank only. Raises for arguments that no method can take."""
    if index(k) < 0:
        raise ValueError("k cannot be negative.")
    lists = {}
    for name, ranking in rankings.items():
        if isinstance(ranking, str | bytes):
            raise TypeError(f"The ranking of {name} must be a list of document ids, not text.")
        lists[name] = list(dict.fromkeys(ranking))
    return lists


def _merge(lists: _Lists, k: int, draw: Draw, method: Method) -> Merged:
    if method not in METHODS:
        raise ValueError(f"There is no method {method!r}. Choose one of {', '.join(METHODS)}.")
    if len(lists) < 2:
        raise ValueError("Interleaving needs the rankings of at least two rankers.")
    shown = METHODS[method](lists, k, draw)
    # A round that k cuts stays fair: a coin chose whose result comes first in it.
    return Merged(list(shown)[:k], list(shown.values())[:k])


def _competitive_pairs(lists: _Lists, k: int, draw: Draw) -> _Shown:
    """Airbnb, arXiv 2508.00751. A result that both want next has no owner, and nor has one without a rival."""
    if len(lists) > 2:
        raise ValueError("competitive_pairs takes two rankers. For more, use team_draft or pairwise_preference.")
    shown: _Shown = {}
    a, b = lists
    from_a, from_b = (filterfalse(shown.__contains__, ranking) for ranking in lists.values())
    while len(shown) < k:
        pick_a, pick_b = next(from_a, _END), next(from_b, _END)
        if pick_a is _END or pick_b is _END:
            return shown | dict.fromkeys(filterfalse(shown.__contains__, lists[a] + lists[b]))
        if pick_a == pick_b:
            shown[pick_a] = None
        elif draw(2):
            shown[pick_b], shown[pick_a] = b, a
        else:
            shown[pick_a], shown[pick_b] = a, b
    return shown


def _team_draft(lists: _Lists, k: int, draw: Draw) -> _Shown:
    """Radlinski, Kurup and Joachims, 2008. Each round, the rankers pick their best unshown result in random order."""
    shown: _Shown = {}
    pickers = [(name, filterfalse(shown.__contains__, ranking)) for name, ranking in lists.items()]
    # Until this many are shown, every ranker has a result left even if it picks last.
    plenty = min(map(len, lists.values())) - len(lists)
    stacks = [ranking[::-1] for ranking in lists.values()]
    swaps = range(len(lists) - 1, 0, -1)
    before = -1
    while before < (before := len(shown)) < k:
        owned = before <= plenty or _all_can_pick(stacks, shown)
        order = pickers.copy()
        for last in swaps:  # Fisher and Yates's shuffle, in which all zeros keep the order.
            other = last - draw(last + 1)
            order[last], order[other] = order[other], order[last]
        for name, picks in order:
            for pick in picks:
                shown[pick] = name if owned else None
                break
    return shown


def _all_can_pick(stacks: list[list[Any]], shown: _Shown) -> bool:
    """Whether no order of picking can leave a ranker with nothing. If one could, blind clicks would favour the rest."""
    rankers, heads = len(stacks), []
    for stack in stacks:
        while stack and stack[-1] in shown:
            stack.pop()
        if not stack:
            return False
        heads.append(list(islice(filterfalse(shown.__contains__, reversed(stack)), rankers)))
    for head in heads:
        # Whoever picks before this ranker takes one of their own next `rankers - 1`.
        if len(head) < rankers and set(head) <= {
            pick for rival in heads if rival is not head for pick in rival[: rankers - 1]
        }:
            return False
    return True


def _pairwise_preference(lists: _Lists, k: int, draw: Draw) -> _Shown:
    """Oosterhuis and de Rijke, 2017. Rank r is drawn from the unshown results in any ranker's top r."""
    shown: _Shown = {}
    offered, pool = set(), []
    rankings = list(lists.values())
    for rank in range(k):
        for ranking in rankings:
            if rank < len(ranking) and (result := ranking[rank]) not in offered:
                offered.add(result)
                pool.append(result)
        if not pool:
            break
        shown[pool.pop(draw(len(pool)))] = None
    return shown


METHODS: dict[Method, Callable[[_Lists, int, Draw], _Shown]] = {
    "competitive_pairs": _competitive_pairs,
    "team_draft": _team_draft,
    "pairwise_preference": _pairwise_preference,
}
