import pytest

from assignment import services
from assignment.models import Experiment
from tests.assignment.bodies import body, rule

pytestmark = pytest.mark.django_db
EDIT = "/experiments/ranker/edit/"


def as_shown(client, url):
    """What a browser would post from the form as it opens."""
    form = client.get(url).context["form"]
    formsets = [form.variant_rows, form.guardrail_rows, form.rule_rows, form.targeting_rows]
    forms = [form, *(part for rows in formsets for part in [rows.management_form, *rows])]
    shown = {field.html_name: field.value() for part in forms for field in part if field.value() is not None}
    return {"key": "ranker", "rule-0-op": "$eq"} | shown


def test_an_empty_installation_says_what_to_do(analyst_client):
    page = analyst_client.get("/").text
    assert "tiebreak keys create" in page
    assert "http://testserver/api/v1/assign" in page


def test_the_forms_defaults_are_the_apis(analyst_client):
    assert analyst_client.post("/new/", as_shown(analyst_client, "/new/") | {"key": "ui"}).url == "/experiments/ui/"
    arms = [{"key": "control", "weight": 50}, {"key": "treatment", "weight": 50}]
    by_api = services.create_experiment(body(variants=arms), None)
    made = Experiment.objects.get(key="ui")
    assert (made.design, made.owner.username) == (by_api.design, "analyst")


def test_saving_an_untouched_form_changes_nothing(analyst_client):
    condition = {
        "query": {"$regex": "^red ", "$nin": ["red, blue", 'a "b"']},
        "query_words": {"$gte": 2, "$in": [2, 3]},
        "zip": {"$eq": "0123"},
        "device": {"$exists": False},
    }
    definition = body(trigger=rule(condition), thresholds={"typing_seconds": 0}, mde=0.005, planned_users=9000)
    before = services.create_experiment(definition | {"traffic": 12.5, "guardrails": []}, None).design
    assert analyst_client.post(EDIT, as_shown(analyst_client, EDIT)).status_code == 302
    assert Experiment.objects.get().design == before
    assert "device is absent" in analyst_client.get("/experiments/ranker/").text


def test_errors_stand_beside_their_fields_and_nothing_typed_is_lost(analyst_client):
    typed = {
        "key": "ranker",
        "hypothesis": "Synonyms <b>help</b>",
        "variants-TOTAL_FORMS": 4,
        "variants-1-params": "{ranker: v2}",
        "variants-3-key": "after-a-blank-row",
        "variants-3-weight": "ten",
        "thresholds_word_overlap": "50",
        "trigger_kind": "rule",
        "rule-0-field": "country",
    }
    reply = analyst_client.post("/new/", as_shown(analyst_client, "/new/") | typed)
    form = reply.context["form"]
    assert [list(row.errors) for row in form.variant_rows] == [[], ["params"], [], ["weight"]]
    assert (list(form.errors), list(form.rule_rows[0].errors)) == (["thresholds_word_overlap"], ["value"])
    for text in ["Synonyms &lt;b&gt;help", "{ranker: v2}", 'value="ten"', '<details class="panel" open>']:
        assert text in reply.text
    assert not Experiment.objects.exists()


def test_bad_parameters_alone_prevent_saving(analyst_client):
    analyst_client.post("/new/", as_shown(analyst_client, "/new/") | {"key": "ranker", "variants-1-params": "v2"})
    assert not Experiment.objects.exists()


def test_a_form_with_no_rows_is_an_error(analyst_client):
    assert "2 to 20 variants" in analyst_client.post("/new/", {"key": "ranker"}).text


def test_start_edit_and_stop(analyst_client):
    services.create_experiment(body(), None)
    opened_as_draft = as_shown(analyst_client, EDIT)
    assert 'hx-trigger="load"' in analyst_client.post("/experiments/ranker/start/", follow=True).text
    assert "Only a draft can be edited" in analyst_client.post(EDIT, opened_as_draft | {"traffic": 5}).text
    assert "Sharper" in analyst_client.post(EDIT, {"hypothesis": "Sharper"}, follow=True).text
    assert "Only a draft can be deleted" in analyst_client.post("/experiments/ranker/delete/", follow=True).text
    analyst_client.post("/experiments/ranker/stop/")
    assert Experiment.objects.get().status == "stopped"


def test_deleting_a_draft(analyst_client):
    services.create_experiment(body(), None)
    assert analyst_client.get("/experiments/ranker/delete/").status_code == 405
    assert analyst_client.post("/experiments/ranker/delete/").url == "/"
    assert not Experiment.objects.exists()


def test_a_viewer_can_only_read(signed_in):
    services.create_experiment(body(), None)
    viewer = signed_in("viewer")
    assert "/start/" not in viewer.get("/experiments/ranker/").text
    actions = ["/new/", *(f"/experiments/ranker/{action}/" for action in ("edit", "start", "stop", "delete"))]
    assert {viewer.post(url).status_code for url in actions} == {403}
