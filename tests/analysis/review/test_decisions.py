import pytest

from accounts.models import AuditEntry
from analysis.models import Decision
from analysis.review import decisions
from assignment.writes import Conflict
from tests.analysis.review.made import draft, running, show


@pytest.fixture
def post(api):
    client = api("admin")

    def send(experiment, **body):
        body = {"snapshot": getattr(experiment.snapshots.last(), "pk", None)} | body
        return client.post(f"/api/v1/experiments/{experiment.key}/decisions", body, content_type="application/json")

    return send


@pytest.mark.parametrize(
    ("verdict", "following"),
    [
        ("ship", {"ship"}),
        ("keep_running", {"keep_running"}),
        *((verdict, {"do_not_ship", "rerun"}) for verdict in ("no_gain", "stop", "invalid")),
    ],
)
def test_going_against_the_verdict_needs_a_reason(post, verdict, following):
    for choice in ("ship", "do_not_ship", "rerun", "keep_running"):
        experiment, body = running(choice, verdict), {"choice": choice, "variant": "treatment" * (choice == "ship")}
        reply = post(experiment, why=" ", **body)
        if choice not in following:
            assert list(reply.json()["fields"]) == ["why"]
            reply = post(experiment, why="Because.", **body)
        assert reply.json()["against_verdict"] == (choice not in following)


def test_a_correction_is_a_new_row_that_names_the_last(post, api):
    experiment = running("test", "no_gain")
    post(experiment, choice="rerun")
    assert post(experiment, choice="do_not_ship").status_code == 409
    assert post(experiment, choice="do_not_ship", replaces=1).status_code == 201
    assert [(each.number, each.choice) for each in experiment.decisions.all()] == [(2, "do_not_ship"), (1, "rerun")]
    assert AuditEntry.objects.filter(action="experiment.decide", actor="key:admin").count() == 2


def test_the_database_settles_a_race(monkeypatch):
    experiment = running("test", None)
    monkeypatch.setattr(decisions, "_require_turn", lambda *_: None)
    decisions.record(experiment, None, choice="rerun", snapshot=None)
    with pytest.raises(Conflict):
        decisions.record(experiment, None, choice="do_not_ship", snapshot=None)


def test_a_rollout_happens_with_its_decision_or_neither_does(post):
    ship = {"choice": "ship", "variant": "treatment", "action": "roll_out"}
    elsewhere = draft("elsewhere", started_at="2026-03-01T00:00:00Z")
    show(elsewhere, "ship")
    assert (post(elsewhere, **ship).status_code, Decision.objects.count()) == (409, 0)
    experiment = running("test", "ship")
    post(experiment, **ship)
    experiment.refresh_from_db()
    assert (experiment.state, experiment.winner) == ("rolled_out", "treatment")


@pytest.mark.parametrize(
    ("field", "body"),
    [
        ("choice", {"choice": "maybe"}),
        ("variant", {"choice": "ship", "variant": "control"}),
        ("variant", {"variant": "treatment"}),
        ("snapshot", {"snapshot": 999}),
        ("snapshot", {"snapshot": None}),
        ("action", {"action": "roll_out"}),
        ("replaces", {"replaces": 3}),
        ("takeaway", {"takeaway": "x" * 2001}),
        ("why", {"why": "a\0b"}),
        ("why", {"why": "\ud800"}),
    ],
)
def test_a_wrong_decision_names_its_field(post, field, body):
    reply = post(running("test", "no_gain"), **{"choice": "rerun", "why": "Because."} | body)
    assert (reply.status_code, list(reply.json()["fields"]), Decision.objects.count()) == (422, [field], 0)
