import random
from collections import Counter
from fractions import Fraction
from itertools import product

import pytest
from scipy.stats import chisquare

from tiebreak_sdk import interleave
from tiebreak_sdk.merging import METHODS, merge

# The expected lists follow Radlinski, Kurup and Joachims's method, worked out.
WORKED = {"A": list("abcd"), "B": list("beaf")}


def outcomes(rankings, k, method):
    """Every list that the method can make, with its exact probability."""
    pending = [()]
    while pending:
        given, sizes = pending.pop(), []

        def draw(n, given=given, sizes=sizes):
            sizes.append(n)
            if len(sizes) <= len(given):
                return given[len(sizes) - 1]
            pending.extend((*given, *[0] * (len(sizes) - len(given) - 1), other) for other in range(1, n))
            return 0

        merged, chance = merge(rankings, k, draw, method), Fraction(1)
        for size in sizes:
            chance /= size
        yield merged, chance


def arbitrary(rng, rankers, longest=6):
    """Lists that are often short, empty, identical, disjoint or repetitive."""
    lists = [rng.choices(range(rng.randint(1, 9)), k=rng.randint(0, longest)) for _ in range(rankers)]
    lists[-1] = rng.choice([lists[-1], lists[-1], lists[0], [doc + 100 for doc in lists[-1]]])
    return dict(zip("ABCD", lists, strict=False))


def drafted(coins):
    draws = iter("AB".index(coin) for coin in coins)
    return merge(WORKED, 6, lambda _: next(draws), "team_draft")


def test_the_eight_coin_sequences():
    assert drafted("ABA") == (list("abecdf"), list("ABBAAB"))
    for coins in product("AB", repeat=3):
        rounds = [pair if coin == "A" else pair[::-1] for coin, pair in zip(coins, ["ab", "ce", "df"], strict=True)]
        results, teams = drafted(coins)
        assert results == list("".join(rounds))
        assert teams == ["A" if doc in "acd" else "B" for doc in results]


@pytest.mark.parametrize("k", range(1, 7))
def test_a_random_clicker_makes_each_side_win_exactly_half_the_time(k):
    for side in "AB":
        wins = sum(chance * merged.teams.count(side) / k for merged, chance in outcomes(WORKED, k, "team_draft"))
        assert wins == Fraction(1, 2)


def test_team_draft_prefers_the_worse_ranker_by_51_to_49():
    # 49% of users want a, 49% b and 2% c. R1 serves 98% in its top two, and R2 51%.
    wins = Counter()
    for (results, teams), chance in outcomes({"R1": list("abxy"), "R2": list("bczw")}, 4, "team_draft"):
        for wanted, share in {"a": 49, "b": 49, "c": 2}.items():
            wins[teams[results.index(wanted)]] += chance * share
    assert wins == {"R1": 49, "R2": 51}


def test_competitive_pairs_gives_a_shared_pick_no_owner():
    assert sorted(merged for merged, _ in outcomes({"A": list("abc"), "B": list("adc")}, 9, "competitive_pairs")) == [
        (list("abdc"), [None, "A", "B", None]),
        (list("adbc"), [None, "B", "A", None]),
    ]


def test_pairwise_preference_draws_evenly_from_the_rankers_tops():
    # Rank 1 is a or b. Rank 2 is one of the two that are left of a, b and e.
    lists = {"".join(merged.results): chance for merged, chance in outcomes(WORKED, 2, "pairwise_preference")}
    assert lists == dict.fromkeys(["ab", "ae", "ba", "be"], Fraction(1, 4))


@pytest.mark.parametrize(("method", "rankers"), [("competitive_pairs", 2), *(("team_draft", n) for n in (2, 3, 4))])
def test_blind_clicks_give_no_expected_credit_at_any_rank(method, rankers):
    rng, owned = random.Random(rankers), 0
    # A round has rankers! orders, so more rankers get fewer and shorter cases.
    cases, deepest = {2: (500, 7), 3: (80, 4), 4: (30, 2)}[rankers]
    for _ in range(cases):
        rankings, k = arbitrary(rng, rankers, 3 * rankers), rng.randint(1, deepest)
        chances = Counter()
        for merged, chance in outcomes(rankings, k, method):
            chances.update(dict.fromkeys(enumerate(merged.teams), chance))
        for rank in range(k):
            assert len({chances[rank, ranker] for ranker in rankings}) == 1, (rankings, k, rank)
        owned += chances[0, "A"] > 0
    assert owned


def test_a_round_that_could_starve_a_ranker_has_no_owners():
    starving = outcomes({"A": ["a"], "B": ["a", "b"]}, 2, "team_draft")
    assert {tuple(merged.teams) for merged, _ in starving} == {(None, None)}
    assert sorted(interleave({"A": ["a"], "B": ["b"], "C": ["c"]}, 3, "s", "team_draft").teams) == list("ABC")


@pytest.mark.parametrize("method", METHODS)
def test_nothing_is_lost_or_repeated_and_the_next_page_continues(method):
    rng = random.Random(1)
    for case in range(300):
        rankings = arbitrary(rng, 2 if method == "competitive_pairs" else rng.randint(2, 4), 12)
        results, teams = interleave(rankings, 10**9, str(case), method)
        assert sorted(results) == sorted(set().union(*rankings.values()))
        assert all(team is None or doc in rankings[team] for doc, team in zip(results, teams, strict=True))
        for k in range(len(results) + 1):
            assert interleave(rankings, k, str(case), method) == (results[:k], teams[:k])
            # A service may fetch only as many from each ranker as it is about to show.
            tops = {name: list(dict.fromkeys(docs))[:k] for name, docs in rankings.items()}
            assert interleave(tops, k, str(case), method).results == results[:k]


def test_coins_are_independent_across_ranks_and_similar_seeds():
    disjoint = {"A": range(100), "B": range(100, 200)}
    coins = [interleave(disjoint, 40, f"user-{number}:shoes").teams[::2] for number in range(4000)]
    within = Counter((each[0], each[1], each[2], each[19]) for each in coins)
    across = Counter(tuple(each[0] for each in coins[start : start + 4]) for start in range(0, 4000, 4))
    for counts in (within, across):
        assert len(counts) == 16
        assert chisquare(list(counts.values())).pvalue > 0.001


@pytest.mark.parametrize("method", METHODS)
def test_any_hashable_is_an_id(method):
    results, _ = interleave({"A": iter([None, 0, ("shop", 1)]), "B": ("", 0)}, 9, "\ud800", method)
    assert Counter(results) == Counter([None, 0, ("shop", 1), ""])


@pytest.mark.parametrize(
    ("rankings", "k", "method", "cause"),
    [
        ({}, 3, "team_draft", "at least two"),
        (WORKED | {"C": []}, 3, "competitive_pairs", "takes two rankers"),
        (WORKED, -1, "team_draft", "negative"),
        (WORKED, 3, "balanced", "no method"),
        ({"A": "abc", "B": []}, 3, "team_draft", "not text"),
    ],
)
def test_bad_arguments_name_the_cause(rankings, k, method, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        interleave(rankings, k, "seed", method)
