from collections import Counter

import pyarrow.parquet as pq
import pytest
from django.core.exceptions import ValidationError
from django.db import OperationalError
from django.urls import reverse

from assignment import running, sequels, services
from assignment.allocation import layers
from assignment.allocation import services as steer
from assignment.allocation.explain import explain
from assignment.models import Experiment
from assignment.plan import Interleaving
from assignment.serving import exposures, growthbook
from assignment.writes import Conflict
from ingest import inbox, store
from tests.assignment.bodies import body
from tests.assignment.test_views import as_shown
from tiebreak_sdk import Definitions
from tiebreak_sdk.interleaving import serve

pytestmark = pytest.mark.django_db
# Exposures are written on another thread, which sees only what is committed.
committed = pytest.mark.django_db(transaction=True)
RANKERS = [{"key": "old"}, {"key": "new", "params": {"model": 2}}]
RANKINGS = {"new": ["x", 7], "old": ["p", "q"]}
USERS = [f"user-{number}" for number in range(2000)]


def create(**changes):
    return services.create_experiment({"key": "mix", "kind": "interleaving", "variants": RANKERS} | changes, None)


def start(**changes):
    return services.start_experiment(create(**changes), None)


def exposed():
    """The exposure of each user who gets one."""
    definitions = Definitions(running.document())
    served = {user: serve(definitions, "mix", user, "q", RANKINGS, 4, None) for user in USERS}
    assert all(each.exposure or each.results == ["p", "q"] for each in served.values())
    return {user: each.exposure for user, each in served.items() if each.exposure}


@pytest.fixture
def call(api, monkeypatch):
    exposures._stalled.clear()
    monkeypatch.setattr(exposures, "WAIT_SECONDS", 30)
    client, usual = api("server"), {"experiment": "mix", "user_id": 1, "search_id": "s", "query": "q"}
    return lambda **data: client.post("/api/v1/interleave", usual | {"rankings": RANKINGS} | data, "application/json")


def stored(*columns):
    inbox.drain()
    return pq.read_table(store.current().files, columns=list(columns)).to_pylist()


@committed
@pytest.mark.parametrize("method", ["competitive_pairs", "team_draft", "pairwise_preference"])
def test_the_api_merges_and_logs_before_it_replies(call, method):
    start(interleaving={"method": method})
    reply = call(k=4).json()
    assert (set(reply["results"]), reply["logged"]) == ({"p", "q", "x", 7}, True)
    assert stored("user_id", "search_id", "method", "results", "teams", "rankings") == [
        {
            "user_id": "1",
            "search_id": "s",
            "method": method,
            "results": list(map(str, reply["results"])),
            "teams": reply["teams"],
            "rankings": [("new", ["x", "7"]), ("old", ["p", "q"])],
        }
    ]
    empty = call(rankings={"old": [], "new": []}).json()
    assert empty == {"results": [], "teams": [], "reason": "split", "logged": True}


@committed
def test_the_api_answers_when_the_inbox_fails(call, monkeypatch):
    def fail(events):
        raise OperationalError("database is locked")

    start()
    monkeypatch.setattr(inbox, "accept", fail)
    reply = call(k=3).json()
    assert (len(reply["results"]), reply["logged"]) == (3, False)


@pytest.mark.parametrize(
    ("data", "field"),
    [
        ({"rankings": {"old": ["p"], "typo": ["x"]}}, "rankings"),
        ({"rankings": {}}, "rankings"),
        ({"rankings": {"old": [None], "new": []}}, "rankings.old.0"),
        ({"experiment": "ranker"}, "experiment"),
        ({"k": 0}, "k"),
        ({"search_id": " "}, "search_id"),
    ],
)
def test_a_bad_call_names_its_field(call, data, field):
    start()
    services.start_experiment(services.create_experiment(body(), None), None)
    reply = call(**data)
    assert (reply.status_code, list(reply.json()["fields"])) == (422, [field])


def test_its_life_in_a_layer():
    layers.create_layer({"key": "ranking"}, None)
    mix = create(layer="ranking", traffic=20)
    assert not exposed()
    services.start_experiment(mix, None)
    services.start_experiment(services.create_experiment(body(layer="ranking", traffic=50), None), None)
    first = set(exposed())
    services.update_experiment(mix, {"traffic": 50}, None)
    ramped, definitions = set(exposed()), Definitions(running.document())
    assert first < ramped == {user for user in USERS if not definitions.assign("ranker", user).variant}
    steer.pause(mix, None)
    assert not exposed()
    steer.resume(mix, None)
    assert set(exposed()) == ramped
    services.stop_experiment(mix, None)
    assert not exposed()


def test_it_gives_nobody_a_variant():
    start()
    document = running.document()
    assert Definitions(document).assign_all("u1") == growthbook.payload(document)["features"] == {}
    assert explain({"user_id": "u1"})["mix"].steps[-1]["outcome"] == "gets the merged list"


def test_its_rankers_are_frozen_and_none_is_rolled_out():
    mix = start(variants=[*RANKERS, {"key": "third"}], interleaving={"method": "team_draft"})
    with pytest.raises(ValidationError):
        steer.drop_variant(mix, "third", None)
    with pytest.raises(Conflict, match="A/B test"):
        steer.roll_out(mix, "new", None)


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"variants": [*RANKERS, {"key": "third"}]}, "interleaving.method"),
        ({"variants": [{"key": "a", "weight": 9}, {"key": "b", "weight": 1}]}, "variants"),
        ({"interleaving": {"credit": "search"}}, "interleaving.credit"),
        ({"interleaving": {"aa": True}}, "interleaving.method"),
        ({"trigger": {"kind": "flag"}}, "trigger"),
        ({"guardrails": [{"metric": "abandonment_rate"}]}, "guardrails"),
        (body(kind="ab", interleaving={}), "interleaving"),
    ],
)
def test_a_bad_definition_names_its_field(changes, field):
    with pytest.raises(ValidationError) as error:
        create(**changes)
    assert list(error.value.message_dict) == [field]


def test_one_interleaved_elsewhere_has_a_plan_and_is_not_served():
    mix = create(started_at="2024-01-01", interleaving={"method": "team_draft", "credit": "purchase"})
    plan = mix.analysis_plan()
    assert (plan.interleaving, plan.guardrails) == (Interleaving("team_draft", "purchase"), ())
    assert running.document()["interleavings"] == []
    with pytest.raises(Conflict, match="elsewhere"):
        sequels.start_aa_run(mix, None)


def test_an_aa_run_needs_no_new_code_and_makes_way_at_the_start(analyst_client):
    mix = create()
    assert {analyst_client.post("/experiments/mix/aa/").url for _ in range(2)} == {"/experiments/mix-aa/"}
    seen = {(each["experiment"], *each["results"], *sorted(each["teams"])) for each in exposed().values()}
    assert seen == {("mix-aa", "p", "q", "old", "old-copy")}
    services.start_experiment(mix, None)
    assert {each["experiment"] for each in exposed().values()} == {"mix"}
    sequels.start_aa_run(mix, None)
    counts = Counter(each["experiment"] for each in exposed().values())
    # A tenth of 2,000, within six standard errors.
    assert (counts["mix-aa-2"], counts.total()) == (pytest.approx(200, abs=80), 2000)


def test_one_click_drafts_the_winners_ab_test(analyst_client, api):
    start(traffic=30)
    analyst_client.post("/experiments/mix/follow-up/", {"winner": "old"})
    assert Experiment.objects.count() == 1
    assert analyst_client.post("/experiments/mix/follow-up/", {"winner": "new"}).url == "/experiments/mix-ab/"
    made = api("admin").post("/api/v1/experiments/mix/follow-up", {"winner": "new"}, "application/json").json()
    expected = {"key": "mix-ab", "kind": "ab", "status": "draft", "follows": "mix", "traffic": 30}
    assert {name: made[name] for name in expected} == expected
    assert [(each["key"], each["params"]) for each in made["variants"]] == [("old", {}), ("new", {"model": 2})]
    assert made["trigger"]["kind"] == "rankings"
    assert 'href="/experiments/mix/"' in analyst_client.get("/experiments/mix-ab/").text
    assert 'href="/experiments/mix-ab/"' in analyst_client.get("/experiments/mix/").text


def test_the_form_creates_edits_and_ramps_it(analyst_client):
    new, edit = "/new/?kind=interleaving", "/experiments/ranker/edit/"
    assert analyst_client.post(new, as_shown(analyst_client, new)).url == "/experiments/ranker/"
    assert Experiment.objects.get().design == create(variants=[{"key": "incumbent"}, {"key": "challenger"}]).design
    analyst_client.post(edit, as_shown(analyst_client, edit) | {"interleaving_credit": "purchase", "traffic": 10})
    made = services.start_experiment(Experiment.objects.get(key="ranker"), None)
    assert made.analysis_plan().interleaving == Interleaving(credit="purchase")
    no_rows = {"targeting-TOTAL_FORMS": 0, "targeting-INITIAL_FORMS": 0}
    ramp = {"traffic": 40, "revision": made.revision} | no_rows
    analyst_client.post(reverse("allocation:change", args=["ranker"]), ramp)
    made.refresh_from_db()
    assert (made.design["traffic"], made.course.phase, len(made.course.ramps)) == (40, 1, 1)
