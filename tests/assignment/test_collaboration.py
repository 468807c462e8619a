"""Owners, tags, clones and edits that collide. Expected values are worked out."""

import pytest
from django.core.exceptions import ValidationError

from accounts.models import User
from assignment import services
from assignment.custom.services import create_metric, update_metric
from assignment.models import Experiment
from tests.assignment.allocation.test_views import as_shown as allocation_as_shown
from tests.assignment.bodies import body, variants
from tests.assignment.test_views import EDIT, as_shown

pytestmark = pytest.mark.django_db
URL, JSON = "/api/v1/experiments/ranker", "application/json"


def change(**changes):
    return services.update_experiment(Experiment.objects.get(), changes, None)


def start(**changes):
    return services.start_experiment(services.create_experiment(body(**changes), None), None)


def test_every_fault_is_named_at_once():
    services.create_experiment(body(), None)
    arms = [{"key": "a", "weight": "ten"}, {"key": "a", "weight": 10**9}]
    wrong = body(variants=arms, traffic=200, mde=5, owner="nobody", tags=["a,b"], guardrails=[{"metric": "x"}])
    with pytest.raises(ValidationError) as caught:
        services.create_experiment(wrong, None)
    assert set(caught.value.message_dict) == {
        *("key", "variants.0.weight", "variants.1.key", "traffic", "mde", "owner", "tags", "guardrails.0.metric")
    }


def test_owner_and_tags_change_after_the_start_without_a_new_analysis(api):
    before, admin = start(), api("admin")
    User.objects.create_user("ana")
    reply = admin.patch(URL, {"owner": "ana", "tags": ["Mobile", " mobile", "LTR"]}, JSON).json()
    assert (reply["owner"], reply["tags"], reply["revision"]) == ("ana", ["ltr", "mobile"], 3)
    assert Experiment.objects.get().updated_at == before.updated_at
    assert [len(admin.get(f"/api/v1/experiments?owner=ana&tag={tag}").json()) for tag in ("LTR", "lt")] == [1, 0]
    assert admin.patch(URL, {"pause_on_harm": True}, JSON).json()["pause_on_harm"] is True


def test_a_clone_keeps_the_plan_and_nothing_else(api, analyst_client):
    source = start(tags=["ltr"], mde=0.02, overrides={"qa": "b"})
    services.stop_experiment(source, None)
    admin = api("admin")
    assert admin.post(f"{URL}/clone", "", JSON).json()["key"] == "ranker-copy"
    assert admin.post(f"{URL}/clone", {"key": "named"}, JSON).status_code == 201
    page = "/experiments/ranker/clone/"
    assert analyst_client.post(page, as_shown(analyst_client, page)).url == "/experiments/ranker-copy-2/"
    for clone in Experiment.objects.exclude(key="ranker"):
        assert (clone.design, clone.tags) == (source.design | {"overrides": {}}, ["ltr"])
        assert (clone.status, clone.started_at, clone.course.excluded_users) == ("draft", None, ())
    assert len(set(Experiment.objects.values_list("seed"))) == 4


def test_the_second_editor_gets_their_input_and_the_others_change(analyst_client):
    services.create_experiment(body(), None)
    typed = as_shown(analyst_client, EDIT) | {"hypothesis": "Mine"}
    change(hypothesis="<Theirs>", variants=variants(1, 3))
    page = analyst_client.post(EDIT, typed).text
    for text in ("Mine</textarea>", "<ins>&lt;Theirs&gt;</ins>", "<ins>v0 1, v1 3</ins>", 'name="revision" value="2"'):
        assert text in page
    assert Experiment.objects.get().hypothesis == "<Theirs>"
    analyst_client.post(EDIT, typed | {"revision": 2})
    assert Experiment.objects.get().hypothesis == "Mine"


def test_only_edits_to_the_same_form_collide(analyst_client):
    start(traffic=10)
    ramp = allocation_as_shown(analyst_client) | {"traffic": 20}
    change(tags=["ltr"])
    assert analyst_client.post("/experiments/ranker/allocation/", ramp).status_code == 302
    assert "<ins>20</ins>" in analyst_client.post("/experiments/ranker/allocation/", ramp | {"traffic": 30}).text
    assert "<ins>ltr</ins>" in analyst_client.post(EDIT, {"hypothesis": "Mine", "revision": 2}).text
    assert analyst_client.post(EDIT, {"hypothesis": "Mine", "revision": 3}).status_code == 302


def test_an_override_is_not_replaced_unseen(analyst_client):
    start(overrides={"qa": "b"})
    reply = analyst_client.post("/experiments/ranker/overrides/", {"user_id": "qa", "variant": "control"}, follow=True)
    assert "qa already has an override, for b" in reply.text


def test_a_draft_that_changed_unseen_does_not_start(analyst_client):
    services.create_experiment(body(), None)
    change(traffic=5)
    assert "from “100” to “5”" in analyst_client.post("/experiments/ranker/start/", {"revision": 1}, follow=True).text
    assert Experiment.objects.get().is_draft


def test_if_match(api):
    start()
    admin = api("admin")
    seen = {"If-Match": admin.get(URL)["ETag"]}
    assert admin.patch(URL, {"hypothesis": "First"}, JSON, headers=seen).status_code == 200
    late = admin.patch(URL, {"hypothesis": "Second"}, JSON, headers=seen)
    assert (late.status_code, "key:admin changed Hypothesis from “none” to “First”" in late.json()["error"]) == (
        412,
        True,
    )
    tries = ["2", "9", "soon", 'W/"3"']
    assert [admin.post(f"{URL}/pause", headers={"If-Match": each}).status_code for each in tries] == [
        412,
        412,
        400,
        200,
    ]


def test_edits_of_a_metric_collide(api, analyst_client):
    typed = {"key": "bought", "kind": "conversion", "event": "purchase"}
    update_metric(create_metric(typed, None), {"event": "order"}, None)
    rows = {f"{prefix}-{count}_FORMS": 0 for prefix in ("where", "per-where") for count in ("TOTAL", "INITIAL")}
    page = analyst_client.post("/metrics/bought/edit/", typed | rows | {"better": "lower", "revision": 1}).text
    assert ("<ins>order</ins>" in page, 'value="lower" selected' in page) == (True, True)
    admin, url = api("admin"), "/api/v1/metrics/bought"
    tries = ['"1"', admin.get(url)["ETag"]]
    assert [admin.patch(url, {"label": "B"}, JSON, headers={"If-Match": each}).status_code for each in tries] == [
        412,
        200,
    ]


def test_a_rename_loses_nothing_from_an_open_form(analyst_client):
    services.create_experiment(body(), None)
    typed = as_shown(analyst_client, EDIT) | {"hypothesis": "Mine"}
    change(key="renamed")
    page = analyst_client.post(EDIT, typed).text
    assert ("Mine</textarea>" in page, "<ins>renamed</ins>" in page) == (True, True)
    assert analyst_client.get("/experiments/never/edit/").status_code == 404


@pytest.mark.parametrize("odd", [{"variants.x.key": 1}, {"variants": [1, {}]}, {"guardrails": {"0": 1}}, {"kind": []}])
def test_an_odd_shape_is_an_error(odd):
    with pytest.raises(ValidationError):
        services.create_experiment(body() | odd, None)
