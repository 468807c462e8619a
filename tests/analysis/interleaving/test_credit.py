"""Who earns what, through the real SQL. Expected values are worked out from the list in `logs`."""

import random
from itertools import count

import pytest

from tests.analysis.interleaving.logs import (
    DOCS,
    TEAMS,
    analysed,
    clicks,
    every_list,
    exposure,
    failed,
    impression,
    served,
)
from tests.analysis.logs import at, click, event, search

DAY = 86_400


def tally(result):
    (pair,) = result.interleaving
    return pair.impressions, pair.wins_a, pair.wins_b, pair.ties


@pytest.mark.parametrize(("clicked", "outcome"), [("be", (0, 1, 0)), ("a", (1, 0, 0)), ("ae", (0, 0, 1))])
def test_the_side_with_more_clicks_wins(tmp_path, clicked, outcome):
    assert tally(analysed(impression("u", clicked), tmp_path)) == (1, *outcome)


def test_delta_ab_and_the_sign_test(tmp_path):
    """Chapelle and others (2012): 40%, 30% and 30% ties give 0.05. Four of seven is as even as seven can be."""
    cases = ["a"] * 4 + ["b"] * 3 + ["ab"] * 3 + [""] * 5
    result = analysed([e for user, docs in enumerate(cases) for e in impression(user, docs)], tmp_path, plain=True)
    assert tally(result) == (15, 4, 3, 3)
    assert (result.interleaving[0].delta_ab, result.interleaving[0].sign_test_p) == pytest.approx((0.05, 1))


@pytest.mark.parametrize(("method", "share"), [("team_draft", -0.02), ("pairwise_preference", None)])
def test_the_case_that_team_draft_gets_wrong(tmp_path, method, share):
    """49% want a, 49% b and 2% c. A serves 98% in its top two and B 51%, yet team draft prefers B by 51 to 49."""
    rankings, users = {"A": list("abxy"), "B": list("bczw")}, count()
    events = [
        e
        for merged in every_list(rankings, 4, method)
        for wanted in "a" * 49 + "b" * 49 + "c" * 2
        for e in served(next(users), merged, rankings, method, {wanted} & set(merged.results))
    ]
    (pair,) = analysed(events, tmp_path, plain=True).interleaving
    if share:
        assert (pair.wins_a * 51, pair.credit) == (pair.wins_b * 49, pytest.approx(share))
    else:
        assert (pair.preferred, pair.delta_ab, pair.sign_test_p) == ("A", None, None)


def test_pairwise_credit_by_hand(tmp_path):
    """A = a b c and B = c b a. Both a and c could be first: c over a counts once, for B. b could not, and a was placed
    before it could, so c over b counts only if c was not drawn first, one time in two: twice, for B. On the other list,
    a over c is once for A, and a over b is lost as a came first. So A has 1 and B has 3."""
    rankings = {"A": list("abc"), "B": list("cba")}
    fields = {"teams": [None] * 3, "rankings": rankings, "method": "pairwise_preference"}
    events = impression(1, "c", docs="acb", **fields) + impression(2, "a", docs="acb", **fields)
    assert analysed(events, tmp_path).interleaving[0].credit == pytest.approx((1 - 3) / 4)


@pytest.mark.parametrize(
    ("method", "rankers"), [("pairwise_preference", "ABC"), ("team_draft", "ABC"), ("competitive_pairs", "AB")]
)
def test_blind_clicks_earn_no_expected_credit(tmp_path, method, rankers):
    """Each day has its own lists and clicked ranks, with every draw in proportion, so each day's total is exact."""
    rng, users, events = random.Random(method), count(), []
    for day in range(25):
        rankings = {name: rng.choices("abcdef", k=rng.randint(0 if day % 5 == 4 else 2, 5)) for name in rankers}
        ranks = rng.sample(range(4), rng.randint(1, 2))
        for merged in every_list(rankings, rng.randint(2, 5), method):
            clicked = [doc for rank, doc in enumerate(merged.results) if rank in ranks]
            log = served(next(users), merged, rankings, method, clicked)
            events += [e | {"timestamp": at(day * DAY + n).isoformat()} for n, e in enumerate(log)]
    result = analysed(events, tmp_path, rankers=rankers)
    assert not failed(result)
    for pair in result.interleaving:
        assert pair.wins_a > 5
        assert [point.credit for point in pair.trend] == pytest.approx([0] * len(pair.trend), abs=1e-7)


def second_page(user, teams, results, **where):
    """Page 1 is all B's, and A owns only y, the fourth result."""
    return [
        *impression(user, docs="vw", teams="BB" if teams else "BBBA"),
        search(user, 10, "p2", "Shoes", page=2, **({"results": list(results)} if results else {})),
        *([exposure(user, 10, "p2", teams)] if teams else []),
        click(user, 12, "p2", "y", **where),
    ]


def test_a_click_finds_its_owner_on_any_page(tmp_path):
    ways = [
        (teams, results, where)
        for teams in ("BA", "BBBA", None)
        for results, where in (("xy", {}), ("xy", {"position": 4}), (None, {"position": 4}))
    ]
    events = [
        e for user, (teams, results, where) in enumerate(ways) for e in second_page(user, teams, results, **where)
    ]
    assert tally(analysed(events, tmp_path)) == (9, 9, 0, 0)


def test_the_shown_list_outranks_a_wrong_position_and_owners_alone_suffice(tmp_path):
    listed = [*impression(1), click(1, 5, "s0", "a", position=2)]
    solr = [search(2, 0, "s", "shoes", experiment="duel", teams=TEAMS), click(2, 5, "s", "z", position=4)]
    assert tally(analysed(listed + solr, tmp_path)) == (2, 2, 0, 0)


def test_a_click_with_no_known_place_is_reported(tmp_path):
    assert "1 chosen result with no position" in failed(analysed(impression(1, "z"), tmp_path))["teams_fit"]


def test_a_document_earns_once_for_its_owner_in_the_row_that_was_clicked(tmp_path):
    redrawn = impression("u", "aab", seconds=100, teams="BABBAA")
    assert tally(analysed([*impression("u", "a"), *redrawn], tmp_path)) == (1, 1, 0, 0)
    assert tally(analysed([*impression("u", "b"), *redrawn], tmp_path)) == (1, 0, 1, 0)


def test_events_with_equal_times_count_once(tmp_path):
    events = [*impression("u"), click("u", 5, "s0", "a", dwell_seconds=60), click("u", 5, "s0", "b", dwell_seconds=60)]
    result = analysed([*events, *impression("other", "a")], tmp_path, plain=True)
    assert (tally(result), result.interleaving[0].credit) == ((2, 1, 0, 1), pytest.approx(1 / 3))


def test_searches_count_by_the_rules_of_ab_tests(tmp_path):
    typed = impression("typist", query="sho") + impression("typist", "a", seconds=1)
    bot = [e for n in range(150) for e in impression("bot", "b", seconds=10 * n, query=f"q {n}")]
    steady = [e for user in range(20) for e in impression(user, "a")]
    left_out = [
        *impression("overridden", "b"),
        *impression("paused", "b", seconds=DAY),
        *impression("open", "b", seconds=2 * DAY - 60),
        click("orphan", 0, "unknown", "b"),
    ]
    plan = {"excluded_users": ("overridden",), "pauses": ((at(DAY - 5), at(DAY + 5)),)}
    result = analysed(typed + typed + bot + steady + left_out, tmp_path, cutoff=at(2 * DAY), **plan)
    assert tally(result) == (21, 21, 0, 0)
    data = result.data
    assert (data.duplicates, data.bots, data.overridden_users, data.open_sessions, data.orphan_clicks) == (
        5,
        1,
        1,
        1,
        1,
    )
    stopped = analysed(impression(1, "a") + impression(1, "b", seconds=DAY), tmp_path, stopped_at=at(DAY / 2))
    assert tally(stopped) == (1, 1, 0, 0)


@pytest.mark.parametrize(
    ("credit", "outcome"), [("satisfied_click", (0, 3, 0)), ("click", (0, 0, 3)), ("purchase", (2, 0, 0))]
)
def test_what_earns_credit(tmp_path, credit, outcome):
    """Everyone bounces off a and stays on b. Two buy a in time, one naming the search, and the third a week later."""
    events = [e for user in range(3) for e in impression(user, "b") + clicks(user, 5, "s0", "a", dwell=2)]
    events += [event("purchase", 0, 900, search_id="s0", doc_id="a")]
    events += [event("purchase", 1, 900, doc_id="a"), event("purchase", 2, 7 * DAY, doc_id="a")]
    assert tally(analysed(events, tmp_path, credit=credit)) == (3, *outcome)


def test_a_ranker_earns_nothing_against_one_that_was_absent(tmp_path):
    events = impression(1, "a") + impression(2, "a", teams="ACCAAC") + impression(3, "a", teams="ACCAAC")
    pairs = analysed(events, tmp_path, rankers="ABC").interleaving
    assert [(pair.a, pair.b, pair.wins_a) for pair in pairs] == [("A", "B", 1), ("A", "C", 2), ("B", "C", 0)]


def test_lists_that_cannot_be_read_are_left_out_and_reported(tmp_path):
    pairwise = {"teams": [None] * 6, "rankings": {"A": DOCS, "B": DOCS[::-1]}, "method": "Pairwise-Preference"}
    events = [
        *impression(1, "a"),
        *impression(2, "a", teams="ABB"),
        *impression(3, "b", teams="ABX"),
        *impression(4, "b", results=list("ab")),
        *impression(5, "f", **pairwise),
    ]
    result = analysed(events, tmp_path)
    assert tally(result) == (2, 2, 0, 0)
    assert set(failed(result)) == {"methods", "unknown_teams", "teams_fit"}
    assert "team_draft (4), pairwise_preference (1)" in failed(result)["methods"]
