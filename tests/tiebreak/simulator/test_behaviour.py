"""Expected values are the scenario's own settings. Each tolerance is about four standard errors."""

import numpy as np
import pytest

from tiebreak.simulator.behaviour import simulate
from tiebreak.simulator.scenario import Arm, Effect, Scenario, Traffic
from tiebreak.simulator.sums import user_sums


@pytest.fixture(scope="module")
def behaviour():
    arms = (Arm("a", weight=6), Arm("b", weight=3), Arm("c", Effect(lost_users=0.5)))
    return simulate(Scenario(users=20_000, arms=arms), seed=1)


def test_users_follow_the_split_less_those_who_are_lost(behaviour):
    assert np.bincount(behaviour.users.arm) / 20_000 == pytest.approx([0.6, 0.3, 0.05], abs=0.014)


def test_only_new_users_have_no_history(behaviour):
    assert behaviour.users.new.mean() == pytest.approx(0.35, abs=0.014)
    assert (user_sums(behaviour, behaviour.searches.time < 0)["users"] == ~behaviour.users.new).all()


def test_users_differ_in_ways_that_their_history_predicts(behaviour):
    before, during = user_sums(behaviour, behaviour.searches.time < 0), user_sums(behaviour)
    known = before["searches"] >= 5
    rates = [sums["satisfied"][known] / sums["searches"][known] for sums in (before, during)]
    assert np.corrcoef(rates)[0, 1] > 0.3
    assert np.corrcoef(before["searches"], during["searches"])[0, 1] > 0.5
    assert during["searches"].max() > 10 * during["searches"].mean()


def test_one_search_in_five_is_triggered(behaviour):
    assert behaviour.searches.triggered.mean() == pytest.approx(0.2, abs=0.005)


def test_clicks_fall_as_one_over_rank(behaviour):
    clicks = np.bincount(behaviour.searches.satisfied_position)[1:11]
    assert clicks / clicks[0] == pytest.approx(1 / np.arange(1, 11), abs=0.02)


def test_a_caller_can_supply_the_variants():
    behaviour = simulate(Scenario(users=12), seed=1, assign=lambda user: "treatment" if "1" in user else "control")
    assert list(np.flatnonzero(behaviour.users.arm)) == [1, 10, 11]


def test_the_seed_decides_everything():
    first, again, other = (np.concatenate(simulate(Scenario(users=50), seed).searches) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_lapsed_users_search_only_in_the_history():
    behaviour = simulate(Scenario(users=4_000, traffic=Traffic(lapsed_users=0.3)), seed=1)
    searches = behaviour.searches
    assert len(set(searches.user)) == 4_000
    assert len(set(searches.user[searches.time >= 0])) == pytest.approx(2_800, abs=100)


def test_empty_rankings_trigger_nothing():
    searches = simulate(Scenario(users=1_000, trigger_log="rankings"), seed=1).searches
    assert searches.zero_results.any()
    assert not searches.triggered[searches.zero_results].any()
