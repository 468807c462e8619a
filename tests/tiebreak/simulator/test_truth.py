"""Expected values are worked from each effect's settings, or come from randomised runs with other seeds."""

import numpy as np
import pytest

from tiebreak.simulator.behaviour import simulate
from tiebreak.simulator.scenario import Arm, Effect, Scenario, Traffic
from tiebreak.simulator.sums import user_sums
from tiebreak.simulator.truth import true_effects

SATISFIED = "satisfied_click_rate"


def scenario(effect, trigger_rate=0.2):
    return Scenario(arms=(Arm("a"), Arm("b", effect)), traffic=Traffic(history_days=0, trigger_rate=trigger_rate))


def truth(effect, scope="all", trigger_rate=0.2):
    return true_effects(scenario(effect, trigger_rate), scope, users=15_000)["b"]


def test_losing_users_changes_no_metric():
    assert {found.delta for found in truth(Effect(lost_users=0.3)).values()} == {0}


def test_satisfaction_moves_triggered_searches_and_is_diluted_over_the_rest():
    search, user, everything = (truth(Effect(satisfaction=0.05), s)[SATISFIED].delta for s in ("search", "user", "all"))
    assert search == pytest.approx(0.05, rel=0.15)
    assert everything == pytest.approx(0.05 * 0.2, rel=0.2)
    assert everything < user < search


def test_randomised_experiments_centre_on_the_true_effect():
    effect, deltas = Effect(satisfaction=0.05, giving_up=0.1), []
    for seed in range(1, 21):
        behaviour = simulate(scenario(effect, trigger_rate=1), seed)
        sums, arm = user_sums(behaviour), behaviour.users.arm
        deltas.append(np.diff(np.bincount(arm, sums["satisfied"]) / np.bincount(arm, sums["searches"]))[0])
    error = np.std(deltas, ddof=1) / np.sqrt(len(deltas))
    assert np.mean(deltas) == pytest.approx(truth(effect, trigger_rate=1)[SATISFIED].delta, abs=4 * error)


def test_clickbait_raises_clicks_and_lowers_satisfied_clicks():
    found = truth(Effect(clickbait=0.2), "search")
    assert found[SATISFIED].relative == pytest.approx(-0.2, abs=0.02)
    assert found["click_rate"].delta > 0.05


def test_giving_up_flatters_the_headline_rates_and_loses_sessions():
    found = truth(Effect(giving_up=0.2), trigger_rate=1)
    assert found[SATISFIED].delta > 0 > max(found["reformulation_rate"].delta, found["abandonment_rate"].delta)
    assert found["session_success_rate"].delta < -0.04


def test_spillover_shows_in_scope_user_and_hardly_in_scope_search():
    assert truth(Effect(spillover=-0.05), "user")[SATISFIED].delta < -0.02
    assert abs(truth(Effect(spillover=-0.05), "search")[SATISFIED].delta) < 0.004


def test_latency_shifts_the_percentile():
    assert truth(Effect(latency_ms=40))["latency_p95"].delta == pytest.approx(40)


def test_an_effect_can_be_confined_to_a_segment():
    behaviour = simulate(scenario(Effect(latency_ms=1e6, segment=("device", "mobile"))), seed=1)
    reached = behaviour.users.having("device", "mobile") & (behaviour.users.arm == 1)
    assert ((behaviour.searches.latency_ms > 1e6) == reached[behaviour.searches.user]).all()


def test_an_effect_can_fade_from_each_users_first_exposure():
    searches = simulate(scenario(Effect(latency_ms=1e9, half_life_days=7)), seed=1).searches
    searches = searches.where(searches.latency_ms > 1e6)
    weeks = (searches.time - searches.time[np.searchsorted(searches.user, searches.user)]) / (7 * 86_400_000)
    assert searches.latency_ms / 1e9 == pytest.approx(0.5**weeks, rel=0.01)
