import pytest
from django.core.exceptions import ValidationError

from accounts.models import AuditEntry
from assignment import services
from assignment.append_only import AppendOnlyError
from assignment.custom.definition import validate
from assignment.custom.services import create_metric, set_archived, update_metric
from assignment.metrics import EventSum
from assignment.models import CustomMetric, Experiment, MetricVersion
from tests.assignment.bodies import body
from tests.assignment.test_views import EDIT, as_shown

pytestmark = pytest.mark.django_db
JSON = "application/json"
COUNT, VALUE = EventSum("purchase", "count"), EventSum("purchase", "value")


def bought(**changes):
    return {"key": "bought", "kind": "conversion", "event": "purchase"} | changes


def in_plan(experiment):
    return next(each for each in Experiment.objects.get(pk=experiment.pk).analysis_plan().metrics if each.version)


@pytest.mark.parametrize(
    ("changes", "top", "bottom", "denominator", "sentence"),
    [
        ({}, EventSum("purchase", "any"), None, "users", "share of exposed users with at least one “purchase” event."),
        ({"kind": "count", "window_hours": 24}, COUNT, None, "users", "user, within 24 hours of first exposure."),
        ({"kind": "sum"}, VALUE, None, "users", "total value of “purchase” events per exposed user."),
        ({"kind": "ratio", "per": "searches"}, COUNT, None, "searches", "number of “purchase” events per search."),
        (
            {"kind": "ratio", "measure": "value", "per": "events", "per_event": "Click", "per_condition": {"a": "b"}},
            VALUE,
            EventSum("click", "count", {"a": "b"}),
            "events",
            "per “click” event (where a is “b”).",
        ),
        ({"kind": "quantile", "quantile": 0.9}, VALUE, COUNT, "events", "90% of “purchase” events do not exceed."),
    ],
)
def test_each_kind_has_its_sides_and_sentence(changes, top, bottom, denominator, sentence):
    metric = validate(bought(**changes)).metric()
    assert (metric.top, metric.bottom, metric.denominator) == (top, bottom, denominator)
    assert metric.description.endswith(sentence)


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"key": "click_rate"}, "key"),
        ({"key": "My metric"}, "key"),
        ({"event": " "}, "event"),
        ({"kind": "sum", "event": "Search"}, "event"),
        ({"kind": "ratio"}, "per"),
        ({"kind": "ratio", "per": "events"}, "per_event"),
        ({"kind": "ratio", "per": "events", "per_event": "purchase"}, "per_event"),
        ({"kind": "quantile", "quantile": 95}, "quantile"),
        ({"quantile": 0.5}, "quantile"),
        ({"condition": {"query": "shoes"}}, "condition"),
        ({"window_hours": 0}, "window_hours"),
        ({"condition": {"a": {"$near": 1}}}, "condition"),
    ],
)
def test_a_bad_definition_names_its_field(api, changes, field):
    reply = api("admin").post("/api/v1/metrics", bought(**changes), JSON)
    assert (reply.status_code, list(reply.json()["fields"])) == (422, [field])


def test_an_edit_never_alters_a_running_plan():
    custom = create_metric(bought(), None)
    running = services.create_experiment(body(primary_metric="bought", mde=0.01), None)
    draft = services.create_experiment(body(key="later", extra_metrics=["bought"]), None)
    update_metric(custom, {"window_hours": 24}, None)
    before = services.start_experiment(running, None).analysis_plan()

    update_metric(custom, {"kind": "sum", "event": "refund", "better": "neither"}, None)
    assert (in_plan(draft).version, in_plan(draft).top) == (3, EventSum("refund", "value"))
    set_archived(custom, True, None)
    services.update_experiment(running, {"hypothesis": "Still editable."}, None)

    assert Experiment.objects.get(key="ranker").analysis_plan() == before
    pinned = in_plan(running)
    assert (pinned.version, pinned.top, pinned.window_hours) == (2, EventSum("purchase", "any"), 24)
    assert AuditEntry.objects.get(action="experiment.start").snapshot["metric_versions"] == {"bought": 2}


@pytest.mark.parametrize("changes", [{"kind": "sum"}, {"better": "neither"}, None])
def test_a_draft_cannot_start_on_a_metric_that_no_longer_fits(changes):
    custom = create_metric(bought(), None)
    draft = services.create_experiment(body(guardrails=[{"metric": "bought"}]), None)
    update_metric(custom, changes, None) if changes else set_archived(custom, True, None)
    with pytest.raises(services.Conflict, match="edit the draft"):
        services.start_experiment(draft, None)


def test_an_archived_metric_cannot_be_chosen():
    set_archived(create_metric(bought(), None), True, None)
    with pytest.raises(ValidationError, match="archived"):
        services.create_experiment(body(extra_metrics=["bought"]), None)


def test_a_version_cannot_change():
    version = create_metric(bought(), None).current()
    for write in (version.save, version.delete, MetricVersion.objects.all().delete, MetricVersion.objects.update):
        with pytest.raises(AppendOnlyError):
            write()


def test_the_api_keeps_versions_uses_and_an_audit_trail(api):
    admin, url = api("admin"), "/api/v1/metrics/bought"
    assert admin.post("/api/v1/metrics", bought(), JSON).status_code == 201
    assert admin.post("/api/v1/metrics", bought(), JSON).status_code == 422
    admin.post("/api/v1/experiments", body(extra_metrics=["bought"], whole_weeks=False), JSON)
    assert admin.post("/api/v1/experiments/ranker/start").json()["metric_versions"] == {"bought": 1}
    assert not Experiment.objects.get().analysis_plan().whole_weeks
    assert [admin.patch(url, {"label": "Buyers"}, JSON).json()["version"] for _ in range(2)] == [2, 2]
    assert admin.patch(url, {"key": "other"}, JSON).status_code == 422
    assert [each["definition"]["label"] for each in admin.get(f"{url}/versions").json()] == ["Buyers", None]
    assert admin.post(f"{url}/archive").json()["archived"]
    assert not admin.post(f"{url}/restore").json()["archived"]
    use = {"experiment": "ranker", "status": "running", "role": "reported", "version": 1}
    assert admin.get("/api/v1/metrics").json()[0]["used_in"] == [use]
    actions = AuditEntry.objects.filter(target="bought").order_by("id").values_list("action", flat=True)
    assert list(actions) == ["metric.create", "metric.update", "metric.archive", "metric.restore"]
    assert admin.patch("/api/v1/metrics/click_rate", {"label": "x"}, JSON).status_code == 409
    assert admin.get("/api/v1/metrics/nothing").status_code == 404
    assert api("server").get("/api/v1/metrics").status_code == 403


def test_the_form_ignores_hidden_fields_and_shows_text_as_text(analyst_client):
    typed = bought(label="<b>Buyers</b>", better="higher", measure="count", per="searches", quantile="x") | {
        **{f"{prefix}-INITIAL_FORMS": 0 for prefix in ("where", "per-where")},
        **{"where-TOTAL_FORMS": 1, "per-where-TOTAL_FORMS": 0},
        **{"where-0-field": "country", "where-0-op": "$in", "where-0-value": "DE, AT"},
    }
    assert "Should be a number" in analyst_client.post("/new-metric/", typed | {"kind": "quantile"}).text
    assert analyst_client.post("/new-metric/", typed).url == "/metrics/bought/"
    assert analyst_client.post("/metrics/bought/edit/", typed).status_code == 302
    version = CustomMetric.objects.get().current()
    assert (version.number, version.metric.top.condition) == (1, {"country": {"$in": ["DE", "AT"]}})
    for url in ("/metrics/", "/metrics/bought/", "/new/"):
        assert "&lt;b&gt;Buyers" in analyst_client.get(url).text


def test_the_experiment_form_keeps_own_metrics(analyst_client):
    create_metric(bought(), None)
    create_metric(bought(key="revenue", kind="sum"), None)
    definition = body(primary_metric="bought", extra_metrics=["revenue"], whole_weeks=False)
    before = services.create_experiment(definition, None).design
    assert analyst_client.post(EDIT, as_shown(analyst_client, EDIT)).status_code == 302
    assert Experiment.objects.get().design == before


def test_a_viewer_can_only_look(signed_in):
    create_metric(bought(), None)
    viewer = signed_in("viewer")
    assert [viewer.get(f"/metrics/{key}/").status_code for key in ("bought", "click_rate", "no")] == [200, 200, 404]
    for url in ("/new-metric/", "/metrics/bought/edit/", "/metrics/bought/archive/"):
        assert viewer.post(url).status_code == 403
