"""The interleaving planner against worked cases, and against a simulation of what it plans."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

from analysis.planning.interleaving import as_ab_test, outlook
from analysis.planning.measured import outlook_so_far, savings
from analysis.planning.model import Model
from analysis.planning.profile import Profile, Spread, Window
from analysis.planning.question import Question
from analysis.result import Monitoring
from assignment.plan import Interleaving, Plan
from tests.analysis.interleaved_results import ab_result, interleaved, preference
from tests.analysis.planning.test_planning import FORM, store_history, work
from tiebreak.cli import main

# (z(0.975) + z(0.8))²
Z2 = 7.8489


def power(line):
    return CliRunner().invoke(main, ["power", "--interleaving", *line.split()])


def test_a_worked_case():
    """One search in ten earns credit (0.5 differ × 0.4 satisfied × 0.5 contested), and a coin needs Z2 / 0.04² tosses.

    The A/B test sees 40% become 40.8% where the rankers differ, and 40.4% on all traffic.
    """
    plan = json.loads(power("--preference 0.04 --differing 0.5 --baseline 0.4 --plain --json").stdout)
    assert plan["ab_effect"] == pytest.approx(0.004)
    assert [need["impressions"] for need in plan["needs"]] == pytest.approx(
        [
            Z2 / 0.04**2 / 0.1,
            2 * Z2 * (0.4 * 0.6 + 0.408 * 0.592) / 0.008**2 / 0.5,
            2 * Z2 * (0.4 * 0.6 + 0.404 * 0.596) / 0.004**2,
        ],
        rel=1e-4,
    )


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("--baseline 0.4", "on which the rankers differ"),
        ("--baseline 0.4 --differing 0.5 --preference 4", "less than 1"),
        ("--baseline 0.4 --differing 0.5 --mde 4", "52% to 48%"),
        ("--baseline 0.4 --differing 0.5 --preference 1e-9", "ten billion"),
        ("--baseline 0.4 --differing 0.5 --days 7", "from a lead to find"),
        ("--baseline 40 --differing 0.5", "between 0 and 1"),
    ],
)
def test_a_bad_question_names_its_cause(line, cause):
    reply = power(line)
    assert reply.exit_code and cause in reply.output


def test_the_planned_users_find_the_lead_four_times_in_five():
    """Ten searches a user, 40% satisfied. A user's outcomes, and their choices of ranker, correlate by 0.2."""
    searches, alike, lead = 10, 0.2, 0.1
    variance = 0.24 * (1 + (searches - 1) * alike) / searches
    spread = {"satisfied_click_rate": Spread(0.4, variance, variance, weight=searches)}
    profile = Profile([Window(days, 100 * days, {"all": spread, "search": spread}) for days in (7, 14)])
    question = Question(trigger_rate=1, preference=lead)
    plan = Plan(experiment="", split={"a": 1, "b": 1}, interleaving=Interleaving(), plain=True)
    need = outlook(Model(as_ab_test(plan, question), question, profile)).needs[0]
    assert need.days == np.ceil(need.users / 100)

    rng, size, share = np.random.default_rng(1), (2000, need.users), (1 + lead) / 2
    credited = rng.binomial(searches, 0.2, size)
    won = rng.binomial(credited, rng.beta(share * (1 / alike - 1), (1 - share) * (1 / alike - 1), size))
    net = 2 * won - credited
    found = net.mean(axis=1) / net.std(axis=1) * need.users**0.5 > 1.96
    assert found.mean() == pytest.approx(0.8, abs=0.04)


def test_a_running_experiment_is_planned_from_its_own_noise():
    """10,000 users gave a standard error of 0.01 in ten days. Of 40,000 searches, 9,000 were won."""
    result = interleaved(monitoring=Monitoring("one_look", days=10))
    own, tested = outlook_so_far(result, 0.02).needs
    assert (own.impressions, own.days) == (pytest.approx(40_000 * Z2 * (0.01 / 0.02) ** 2, rel=1e-4), 20)
    assert tested.users == pytest.approx(4 * 0.15 * Z2 / (0.02 * 0.225) ** 2, rel=1e-4)


def test_the_measured_saving():
    """z = 6 from 10,000 users against z = 3 from 50,000: 5 × 2² times the users."""
    [saving] = savings(interleaved(), ab_result(delta=0.012))
    assert (saving.times, saving.at_least) == pytest.approx((20, 5 * (6 / (3 + 1.96)) ** 2))


def test_no_saving_is_claimed_from_an_unclear_contrary_or_invalid_test():
    assert savings(interleaved(), ab_result(delta=0.002))[0].times is None
    [contrary] = savings(interleaved(), ab_result(delta=-0.012))
    assert contrary.disagrees and contrary.times is None
    assert savings(interleaved(), ab_result(delta=0.012, decision="invalid")) == []
    assert savings(interleaved([preference(credit=0.01)]), ab_result(delta=0.012)) == []


@pytest.mark.django_db
def test_the_form_and_the_api_plan_from_history(analyst_client, api):
    store_history()
    typed = FORM | {"kind": "interleaving", "plan-trigger_rate": "0.5", "plan-preference": "0.3"}
    assert "Waiting for a worker" in analyst_client.post("/power/", typed).text
    work()
    page = analyst_client.post("/power/", typed).text
    assert "65% to 35%" in page and "A/B test, all traffic" in page and "rest on an assumption" in page
    body = {"kind": "interleaving", "trigger_rate": 0.5, "preference": 0.3}
    assert api("admin").post("/api/v1/power", body, content_type="application/json").json()["source"] == "history"
