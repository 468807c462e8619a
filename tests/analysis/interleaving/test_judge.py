"""The tests, verdicts and health checks of interleaving."""

from dataclasses import replace

import msgspec
import numpy as np
import pytest
from scipy import stats

from analysis.evidence import Observed
from analysis.interleaving.evidence import FIRST_PICKS, Duel, MergeEvidence, QueryTally, Slots, user_moments
from analysis.interleaving.health import checks
from analysis.interleaving.judge import judge
from analysis.stats.moments import Moments
from tests.analysis.interleaving.logs import analysed, failed, fair, impression, plan_of
from tests.analysis.logs import at

DAY = 86_400


def duel(wins_a, wins_b, a="A", b="B", plain=True, **rest):
    """From each user's wins, with one click an impression."""
    wins_a, wins_b = np.array(wins_a, float), np.array(wins_b, float)
    sums = dict.fromkeys(("total", "impressions", "clicked"), wins_a + wins_b)
    moments = user_moments(sums | {"credit": wins_a - wins_b, "wins_a": wins_a, "wins_b": wins_b}, plain)
    return Duel(a, b, moments, **rest)


def split(for_a, for_b, *names, **rest):
    return duel([1] * for_a + [0] * for_b, [0] * for_a + [1] * for_b, *names, **rest)


def evidence_of(*duels, day=None):
    traffic: Moments = duels[0].moments.select(numerator="clicked", denominator="impressions")
    times = {"cutoff": at(day * DAY), "last_event": at(day * DAY), "first_exposure": at(0)} if day else {}
    observed = {"all": {"satisfied_click_rate": Observed([traffic], [traffic.count])}}
    return MergeEvidence(
        users=[traffic.count], observed=observed, method="team_draft", credit="click", duels=list(duels), **times
    )


def test_the_plain_tests_agree_with_scipy():
    rng = np.random.default_rng(5)
    wins_a, wins_b = rng.poisson(2.2, 80), rng.poisson(2, 80)
    (pair,) = judge(evidence_of(duel(wins_a, wins_b)), plan_of(plain=True)).interleaving
    student = stats.ttest_1samp(wins_a - wins_b, 0)
    assert pair.p_value == pytest.approx(student.pvalue)
    assert pair.ci == pytest.approx(np.array(student.confidence_interval()) / np.mean(wins_a + wins_b))
    assert pair.sign_test_p == pytest.approx(stats.binomtest(wins_a.sum(), wins_a.sum() + wins_b.sum()).pvalue)


def test_one_heavy_user_fools_only_the_sign_test():
    result = judge(evidence_of(duel([90] + [1, 0] * 200, [0] + [0, 1] * 200)), plan_of())
    (pair,) = result.interleaving
    assert pair.sign_test_p < 0.001 < 0.2 < pair.p_value
    assert pair.effective_impressions < pair.impressions / 5
    assert (pair.preferred, result.verdicts["B"].decision) == (None, "no_gain")


@pytest.mark.parametrize(
    ("for_a", "for_b", "day", "decision", "words"),
    [
        (200, 400, 8, "ship", "the next step is an A/B test"),
        (400, 200, 2, "stop", "Users prefer A to B"),
        (200, 400, 2, "keep_running", "whole week"),
        (10, 90, 8, "keep_running", "needs 300 users"),
        # z = 2.1 passes one look, but not repeated ones.
        (274, 326, None, "ship", "This is a preference"),
        (274, 326, 8, "keep_running", "no clear preference yet"),
    ],
)
def test_verdicts(for_a, for_b, day, decision, words):
    verdict = judge(evidence_of(split(for_a, for_b), day=day), plan_of()).verdicts["B"]
    assert verdict.decision == decision
    assert words in verdict.reason


def test_holm_covers_every_pair():
    duels = split(274, 326), split(300, 300, "A", "C"), split(300, 300, "B", "C")
    result = judge(evidence_of(*duels), plan_of("ABC"))
    assert result.interleaving[0].adjusted_p_value == pytest.approx(3 * result.interleaving[0].p_value)
    assert {name: verdict.decision for name, verdict in result.verdicts.items()} == {"B": "no_gain", "C": "no_gain"}


def test_the_preference_is_frozen_once_the_plan_ends():
    plan = plan_of(planned_users=600)
    ended = judge(evidence_of(split(200, 400), day=8), plan)
    assert judge(evidence_of(split(900, 400), day=9), plan, ended).verdicts["B"].decision == "ship"


def test_a_query_must_stand_out_among_all_that_were_tested():
    """With 20 queries, Benjamini and Hochberg's first two bars are 0.0025 and 0.005. z = 4 passes; 2.3 fails."""
    even = [QueryTally(f"q{n}", 6, 3, 3, 0, 6) for n in range(18)]
    queries = [QueryTally("lucky", 12, 2, 10, -8, 12), QueryTally("clear", 16, 16, 0, 16, 16), *even]
    (pair,) = judge(evidence_of(split(300, 300, queries=queries)), plan_of()).interleaving
    assert [(query.query, query.significant) for query in pair.queries] == [("clear", True), ("lucky", False)]


def test_trend_queries_and_traffic_from_events(tmp_path):
    events = [e for user in range(6) for e in fair(user, "a")]
    events += [e for user in range(4) for e in fair(user, "b", DAY, "my own name") + fair(user, "", 2 * DAY, "hat")]
    result = analysed(events, tmp_path, plain=True)
    (pair,) = result.interleaving
    assert [point.credit for point in pair.trend] == pytest.approx([1, 0.2, 0.2])
    assert [(query.query, query.users, query.wins_a) for query in pair.queries] == [("shoes", 6, 6)]
    assert (result.merging.users, result.merging.impressions) == (6, 14)
    assert result.merging.satisfied_rate == pytest.approx(10 / 14)
    assert result.merging.slots == {"A": [7, 7], "B": [7, 7]}


SAME = {"teams": [None] * 6, "rankings": {"A": list("abecdf"), "B": list("abecdf")}, "method": "competitive_pairs"}


@pytest.mark.parametrize(
    ("events", "reason"),
    [
        ([], "no interleaved search"),
        (impression(1) + impression(2), "no result has had a satisfied click"),
        (impression(1, "a", **SAME) + impression(2, "b", **SAME), "the same list on every search"),
        (impression(1, "a") + impression(1, "a", DAY), "only one user"),
        (impression(1, "ab", teams="AB") + impression(2, "ab", teams="BA"), None),
    ],
)
def test_too_little_gives_a_reason(tmp_path, events, reason):
    result = analysed(events, tmp_path, cutoff=at(3 * DAY), plain=reason is None, credit="satisfied_click")
    assert (reason or "the same credit") in result.verdicts["B"].reason
    # NaN would be written as null, and so come back different.
    assert msgspec.json.decode(msgspec.json.encode(result), type=type(result)) == result


def test_a_ranker_that_always_goes_first_is_invalid(tmp_path):
    result = analysed([e for user in range(40) for e in impression(user, "a")], tmp_path)
    assert result.verdicts["B"].decision == "invalid"
    assert "first picks: A 40, B 0" in failed(result)["first_picks"]
    assert "slot_balance" in failed(result)


def test_repeating_the_queries_that_went_well_is_no_imbalance(tmp_path):
    events = [e for user in range(120) for day in range(5 if user % 2 else 1) for e in fair(user, "a", day * DAY)]
    assert not failed(analysed(events, tmp_path))


def test_fair_coins_are_seldom_called_invalid_over_four_weeks_of_hourly_looks():
    """The first picks and ten ranks are independent walks. Only the most lopsided look of each run needs judging."""
    rng, base, runs, users = np.random.default_rng(1), evidence_of(split(1, 1), day=28), 1500, 100 * np.arange(1, 673)
    invalid = 0
    for _ in range(runs):
        heads = rng.binomial(100, 0.5, (11, 672)).cumsum(axis=1)
        worst = np.argmax(abs(2 * heads - users) / np.sqrt(users), axis=1)
        slots = {
            FIRST_PICKS + rank: Slots(heads[rank, look], users[look] - heads[rank, look], users[look])
            for rank, look in enumerate(worst)
        }
        evidence = replace(base, duels=[replace(base.duels[0], slots=slots)])
        invalid += not all(check.passed for check in checks(evidence, plan_of()))
    assert invalid / runs < 0.01
