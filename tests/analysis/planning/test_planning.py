"""From stored events to the form, the API and a running experiment's page."""

import itertools
import re

import pytest

from analysis import tasks
from analysis.models import Profiling
from ingest import inbox
from tests.analysis.live_experiment import ago, refreshed, send, started

pytestmark = pytest.mark.django_db
FORM = {
    "traffic": "100",
    "primary_metric": "satisfied_click_rate",
    "mde": "0.01",
    **{f"{rows}-{count}_FORMS": "0" for rows in ("variants", "guardrails", "rule") for count in ("TOTAL", "INITIAL")},
    "variants-TOTAL_FORMS": "2",
    **{f"variants-{n}-{name}": value for n in range(2) for name, value in (("key", f"v{n}"), ("weight", "1"))},
}


def store_history():
    """For 15 days, 50 new users a day search once. Two in five are satisfied, and one in ten asks for boots."""
    events = []
    for user in range(750):
        ids = {"user_id": f"h{user}", "search_id": f"h{user}", "timestamp": ago(days=1 + user / 50).isoformat()}
        events.append(ids | {"type": "search", "query": "boots" if user // 5 % 10 == 0 else "shoes"})
        if user % 5 < 2:
            events.append(ids | {"type": "click", "doc_id": "d", "position": 1, "dwell_seconds": 60})
    assert not inbox.accept(events).rejected


def work():
    for job in Profiling.objects.all():
        tasks.profile_history(job.pk)
    assert not Profiling.objects.exclude(error="").values_list("error")


@pytest.fixture
def ask(api):
    client = api("admin")
    return lambda **body: client.post("/api/v1/power", body, content_type="application/json")


def test_history_is_measured_once_for_any_effect_and_split(ask):
    store_history()
    assert ask(mde=0.1).status_code == 202
    work()
    found = ask(mde=0.1, days=14).json()
    assert (found["source"], found["history_days"]) == ("history", 14)
    assert found["baseline"] == pytest.approx(0.4, abs=0.01)
    assert found["detectable"]["users"] == pytest.approx(700, abs=2)
    # 4 × 0.24 × 7.85 / 0.1², as each user has one search.
    assert found["designs"][0]["users"] == pytest.approx(753, rel=0.02)
    uneven = ask(mde=0.05, variants=[{"key": "a", "weight": 9}, {"key": "b", "weight": 1}]).json()
    assert uneven["users"]["a"] == pytest.approx(9 * uneven["users"]["b"], abs=9)
    assert uneven["extrapolated"]
    assert Profiling.objects.get().asked == 1


def test_the_longest_window_keeps_the_saving_from_covariates(ask):
    """Users search daily for two weeks, each almost always or never satisfied, so their past tells nearly all."""
    events = []
    for day, user in itertools.product(range(15), range(400)):
        ids = {"user_id": f"u{user}", "search_id": f"{day}-{user}", "timestamp": ago(days=1 + day).isoformat()}
        events.append(ids | {"type": "search", "query": "shoes"})
        if user % 2 or user == 2 * day:
            events.append(ids | {"type": "click", "doc_id": "d", "position": 1, "dwell_seconds": 60})
    inbox.accept(events)
    ask()
    work()
    longest = Profiling.objects.get().profile().windows[-1]
    spread = longest.spreads["all"]["satisfied_click_rate"]
    assert (longest.days, spread.adjusted < spread.plain / 10) == (14, True)


def test_a_rule_is_tested_on_the_history(ask):
    store_history()
    body = {"mde": 0.1, "trigger": {"kind": "rule", "condition": {"query": "boots"}}}
    ask(**body)
    work()
    found = ask(**body).json()
    assert (found["scope"], found["trigger_rate"]) == ("search", pytest.approx(0.1, abs=0.01))


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ({"baseline": 40, "mde": 0.01}, 400, "40% as 0.4"),
        ({"baseline": 0.4, "mde": 1}, 422, "0.01"),
        ({"baseline": 0.4, "mde": 0.01, "trigger": {"kind": "flag"}}, 400, "trigger rate"),
        ({"baseline": 0.4, "mde": 0.01, "days": 0}, 422, "days"),
        ({"baseline": 0.4, "effect": 0.01}, 422, "no such field"),
    ],
)
def test_bad_questions_name_their_fault(ask, body, status, words):
    reply = ask(**body)
    assert (reply.status_code, words in reply.json()["error"]) == (status, True)


def test_the_form_waits_then_asks_for_a_baseline_then_answers(analyst_client):
    def page(**typed):
        return analyst_client.post("/power/", FORM | typed).content.decode()

    assert "Waiting for a worker" in page()
    work()
    assert "Give a baseline" in page()
    users = int(re.search(r'data-planned-users="(\d+)"', page(**{"plan-baseline": "0.4"}))[1])
    assert 1.01 < users / (2 * 37_824) < 1.1
    assert "Baseline: Should be" in page(**{"plan-baseline": "forty"})
    assert "Smallest effect: Should be" in page(mde="-1")


def test_the_form_offers_the_trigger_rate_of_an_earlier_experiment(analyst_client):
    typed = FORM | {"trigger_kind": "flag", "plan-baseline": "0.4"}
    assert "Give the trigger rate" in analyst_client.post("/power/", typed).content.decode()
    search = {"type": "search", "query": "a", "timestamp": ago(days=2).isoformat(), "experiment": "ranker"}
    users = [{"user_id": f"u{n}", "search_id": f"s{n}", "variant": ("control", "bm25")[n % 2]} for n in range(40)]
    inbox.accept([search | user | {"triggered": n < 10} for n, user in enumerate(users)])
    refreshed(started(trigger={"kind": "flag"}))
    assert "the trigger rate of ranker, 0.25" in analyst_client.post("/power/", typed).content.decode()


def test_viewers_cannot_plan(signed_in):
    assert signed_in("viewer").post("/power/", FORM).status_code == 403


def test_days_left_grow_the_experiments_own_users_along_the_history(analyst_client):
    store_history()
    send(range(20), when=ago(days=9.9))
    send(range(20, 40), when=ago(hours=2))
    experiment = started(planned_users=100)
    refreshed(experiment)
    url = f"/experiments/{experiment.key}/days-left/"
    assert "40 of 100 planned users" in analyst_client.get(url).content.decode()
    work()
    # Nobody returns, so 40 users in 10 days make 100 in about 25, and the fourth week ends 18 days from now.
    assert "About 18 days left" in analyst_client.get(url).content.decode()
