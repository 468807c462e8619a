"""Forecasts from profiles that are small enough to work out."""

import pytest
from scipy import stats

from analysis import comparisons, rows
from analysis.planning import model
from analysis.planning.forecast import forecast
from analysis.planning.model import Model
from analysis.planning.profile import Profile, Spread, Window
from analysis.planning.question import Question
from analysis.stats import estimates
from assignment.plan import Guardrail, Plan, Trigger

PRIMARY, GUARDRAIL = "satisfied_click_rate", "session_success_rate"
Z2 = (stats.norm.ppf(0.975) + stats.norm.ppf(0.8)) ** 2
UNTRIGGERED = {"all": {PRIMARY: Spread(0.4, 0.2, 0.15), GUARDRAIL: Spread(0.6, 0.1, 0.1)}}
TRIGGERED = {
    "all": {PRIMARY: Spread(0.4, 0.1, 0.08, weight=5)},
    "user": {PRIMARY: Spread(0.4, 0.16, 0.12, weight=2.5, reach=0.5), GUARDRAIL: Spread(0.6, 0.1, 0.1)},
    "search": {PRIMARY: Spread(0.4, 0.3, 0.25, weight=1, reach=0.5)},
}


def answer(spreads=UNTRIGGERED, traffic=100, asked=None, **plan):
    """Users grow with the root of the days: 10,000 in one week and 20,000 in four."""
    profile = Profile([Window(7, 10_000, spreads), Window(28, 20_000, spreads)])
    plan = Plan(**{"experiment": "", "split": {"a": 1, "b": 1}, "guardrails": ()} | plan)
    return forecast(Model(plan, Question(**asked or {}), profile, traffic))


def test_days_follow_the_growth_of_unique_users_and_round_up_to_weeks():
    found = answer(mde=0.02, plain=True)
    # 15,698 users take 7 × 1.57² = 17.2 days. Dividing by a day's users would say 11.
    assert found.planned_users == pytest.approx(4 * 0.2 * Z2 / 0.02**2, abs=1)
    assert (found.days, found.extrapolated) == (21, False)
    assert answer(mde=0.02, plain=True, whole_weeks=False).days == 18


def test_half_the_traffic_takes_four_times_as_long_and_says_that_it_is_extrapolated():
    found = answer(mde=0.02, plain=True, traffic=50)
    assert (found.days, found.extrapolated) == (70, True)


def test_past_a_year_there_are_users_but_no_days():
    found = answer(mde=0.002, plain=True)
    assert (found.days, found.planned_users) == (None, pytest.approx(4 * 0.2 * Z2 / 0.002**2, abs=1))


def test_covariates_save_users_and_daily_looks_cost_under_a_tenth():
    assert 1.01 < answer(mde=0.02).planned_users / (4 * 0.15 * Z2 / 0.02**2) < 1.1


def test_a_second_treatment_halves_the_alpha():
    one, two = (answer(mde=0.02, split=dict.fromkeys(keys, 1)).users_per_variant for keys in ("ab", "abc"))
    assert two / one == pytest.approx((stats.norm.ppf(1 - 0.0125) + stats.norm.ppf(0.8)) ** 2 / Z2, rel=0.001)


def test_a_tight_guardrail_sets_the_size():
    found = answer(mde=0.05, guardrails=(Guardrail(GUARDRAIL, 0.01), Guardrail("zero_results_rate")))
    assert (found.binding, found.unplanned) == (GUARDRAIL, ["zero_results_rate"])
    assert 1.01 < found.planned_users / (4 * 0.1 * Z2 / 0.01**2) < 1.1


def test_a_huge_effect_still_needs_300_triggered_users_a_variant():
    found = answer(TRIGGERED, mde=0.4, trigger=Trigger("flag"))
    # Half of the users trigger, and three standard deviations are allowed for: 2 × (300 + 3 × √300).
    assert (found.binding, found.users_per_variant, found.days) == ("minimum", 704, 7)


def test_a_rare_event_needs_100_users_who_have_it():
    found = answer({"all": {PRIMARY: Spread(0.01, 0.01, 0.01, with_event=0.01)}}, mde=0.1)
    assert (found.binding, found.users_per_variant) == ("minimum", 13_000)


def test_plans_use_the_verdicts_rules():
    assert (model.ALPHA, model.RATE_MARGIN) == (estimates.ALPHA, rows.RATE_MARGIN)
    assert (model.ENOUGH_USERS, model.ENOUGH_WITH_EVENT) == (comparisons.ENOUGH_USERS, comparisons.ENOUGH_WITH_EVENT)


def test_designs_are_compared_at_the_same_change():
    found = answer(TRIGGERED, mde=0.02, trigger=Trigger("flag"))
    assert (found.scope, found.trigger_rate, found.mde_overall) == ("search", 0.2, pytest.approx(0.004))
    # Each is its variance over its effect squared: 0.1 / 0.004² for the plain test.
    assert {row.design: row.times_fewer for row in found.designs} == pytest.approx(
        {"plain": 1, "covariates": 1.25, "user_trigger": 10 / 3, "triggered": 10, "paired": 5}
    )


@pytest.mark.parametrize("days", [7, 21, 56])
def test_the_two_questions_agree(days):
    plan = {"trigger": Trigger("flag"), "guardrails": (Guardrail(GUARDRAIL),)}
    reach = answer(TRIGGERED, asked={"days": days}, **plan).detectable
    found = answer(TRIGGERED, mde=reach.mde, **plan)
    assert (found.days, found.planned_users) == (days, pytest.approx(reach.users, abs=2))


@pytest.mark.parametrize(
    ("variance", "with_event", "needed"), [(2, 1, 2 / 0.02**2), (50, 1, 0.8 / 0.008**2), (2, 1e-4, 0.8 / 0.008**2)]
)
def test_later_searches_must_be_safe_or_else_the_net_gain_shown(variance, with_event, needed):
    """Either is so much harder than the win that it alone sets the size. The net gain is 0.02 / 2.5."""
    user = {PRIMARY: Spread(0.4, 0.8, 0.8, weight=2.5, reach=0.5)}
    spreads = TRIGGERED | {"user": user, "later": {PRIMARY: Spread(0.4, variance, variance, with_event=with_event)}}
    found = answer(spreads, mde=0.02, trigger=Trigger("flag"))
    assert found.binding == f"{PRIMARY}:later"
    assert 1.01 < found.planned_users / (4 * needed * Z2) < 1.1
