import pytest

from accounts.models import AuditEntry
from assignment import services
from assignment.allocation import layers
from assignment.models import Experiment
from tests.assignment.bodies import body, variants

PAGE = "/experiments/ranker/"
CHANGE = f"{PAGE}allocation/"
TARGETING = {"zip": {"$in": ["123", 123, "a, b", 'say "x"', "007", "true"]}, "beta": True, "app": {"$regex": "^2,"}}


@pytest.fixture
def experiment(db):
    layers.create_layer({"key": "ranking"}, None)
    definition = body(variants=variants(1, 1, 1), traffic=20, layer="ranking", targeting=TARGETING)
    return services.start_experiment(services.create_experiment(definition, None), None)


def as_shown(client):
    form = client.get(CHANGE).context["form"]
    parts = [form, form.targeting_rows.management_form, *form.targeting_rows]
    return {field.html_name: field.value() for part in parts for field in part if field.value() is not None}


def test_a_ramp_saves_at_once_and_leaves_the_targeting_as_it_was(analyst_client, experiment):
    assert analyst_client.post(CHANGE, as_shown(analyst_client) | {"traffic": 40}).url == PAGE
    experiment.refresh_from_db()
    assert (experiment.course.phase, experiment.layer_ranges) == (1, [[0, 4000]])
    assert experiment.design["targeting"]["zip"] == TARGETING["zip"]
    assert "60% free" in analyst_client.get("/allocation/").text


def test_a_phase_starts_only_after_the_warning(analyst_client, experiment):
    typed, entries = as_shown(analyst_client) | {"traffic": 10}, AuditEntry.objects.count()
    assert "the result starts afresh" in analyst_client.post(CHANGE, typed).text
    unchanged = Experiment.objects.get()
    assert (unchanged.updated_at, unchanged.layer.released, AuditEntry.objects.count()) == (
        experiment.updated_at,
        [],
        entries,
    )
    analyst_client.post(CHANGE, typed | {"confirm": ""})
    assert Experiment.objects.get().course.phase == 2


def test_an_old_form_or_a_bad_weight_saves_nothing(analyst_client, experiment):
    typed = as_shown(analyst_client)
    assert list(analyst_client.post(CHANGE, typed | {"variants_1": "x"}).context["form"].errors) == ["variants_1"]
    services.update_experiment(experiment, {"traffic": 5}, None)
    assert "Someone else" in analyst_client.post(CHANGE, typed).text


def test_the_buttons(analyst_client, signed_in, experiment):
    viewer = signed_in("viewer")
    for step, data, shown in [
        ("overrides", {"user_id": "<qa>", "variant": "v1"}, "<code>&lt;qa&gt;</code> gets"),
        ("overrides", {"user_id": " ", "variant": "v1"}, "needs a user id"),
        ("overrides/remove", {"user_id": "<qa>"}, "Overrides for QA</summary>"),
        ("drop", {"variant": "v2"}, "13.3% without the dropped"),
        ("pause", {}, "Paused: everyone"),
        ("resume", {}, ">Pause<"),
        ("rollout", {"variant": "v2"}, "Choose one of v0, v1."),
        ("rollout", {"variant": "v1"}, "<strong>v1</strong> is rolled out"),
        ("rollback", {}, ">Stopped<"),
    ]:
        assert viewer.post(f"{PAGE}{step}/", data).status_code == 403
        assert shown in analyst_client.post(f"{PAGE}{step}/", data, follow=True).text


def test_making_layers_and_a_holdout(analyst_client):
    assert "100% free" in analyst_client.post("/allocation/layers/", {"layer-key": "ui"}, follow=True).text
    assert "Another layer" in analyst_client.post("/allocation/layers/", {"layer-key": "ui"}).text
    assert "no layers" in analyst_client.post("/allocation/layers/ui/delete/", follow=True).text
    analyst_client.post("/allocation/holdouts/", {"holdout-key": "h", "holdout-percent": "2.5"})
    analyst_client.post("/experiments/h/start/")
    assert "2.5% of all users" in analyst_client.get("/allocation/").text


def test_explaining(signed_in, experiment):
    viewer = signed_in("viewer")
    assert "Does not match" in viewer.get("/allocation/explain/", {"user_id": "u1"}).text
    matching = {"user_id": "u1", "attributes": '{"zip": 123, "beta": true, "app": "2,1"}'}
    assert "It holds 0–1,999 of ranking" in viewer.get("/allocation/explain/", matching).text
    assert "double quotes" in viewer.get("/allocation/explain/", {"user_id": "u1", "attributes": "a=b"}).text
    assert "not empty" in viewer.get("/allocation/explain/", {"user_id": ""}).text
