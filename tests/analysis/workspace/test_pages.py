"""The launch checklist and the history."""

import pytest
from django.utils import timezone

from accounts.keys import create_key
from analysis.planning.model import Model
from analysis.planning.question import Question
from analysis.workspace import checklist
from assignment import services
from assignment.allocation import layers
from assignment.models import Comment
from ingest.models import SampledEvent
from tests.analysis.workspace.archive import draft, judged

pytestmark = pytest.mark.django_db
PAGE = "/experiments/ranker/"


def states(experiment):
    return {check.name: check.state for check in checklist.checklist(experiment)}


def test_advice_does_not_prevent_a_start(analyst_client):
    judged("other", "ship")
    assert set(states(draft(guardrails=[])).values()) == {"advised"}
    assert "<button>Start" in analyst_client.get(f"{PAGE}checklist/").text


def test_a_sound_draft_is_ready_but_for_its_unmeasured_history():
    create_key("search", "server")
    for kind in ("search", "click"):
        SampledEvent.objects.create(feed=f"type:{kind}", fields={}, received_at=timezone.now(), place=0)
    found = states(
        draft(hypothesis="Better", trigger={"kind": "rule", "condition": {"a": 1}}, mde=0.01, planned_users=9)
    )
    assert found.pop("Power") == "waiting"
    assert set(found.values()) == {"ready"}


@pytest.mark.parametrize(("planned", "state"), [(35_000, "advised"), (80_000, "ready")])
def test_power(monkeypatch, planned, state):
    # By the textbook formula, 1 point on 50% takes 4 * 2.8**2 * 0.25 / 0.01**2 = 78,400 users; 1.2 points, 54,400.
    monkeypatch.setattr(
        checklist, "model_of", lambda each, _: Model(each.analysis_plan(), Question(baseline=0.5), None)
    )
    assert states(draft(mde=0.012, planned_users=planned, guardrails=[]))["Power"] == state


def test_a_full_layer_blocks_and_its_experiments_do_not_overlap(analyst_client):
    layers.create_layer({"key": "ranking"}, None)
    judged("other", "ship", layer="ranking", traffic=60)
    assert states(draft("fits", layer="ranking", traffic=40))["Layer"] == "ready"
    found = states(draft(layer="ranking", traffic=41))
    assert (found["Layer"], found["Overlap"]) == ("blocked", "ready")
    assert "<button disabled>Start" in analyst_client.get(f"{PAGE}checklist/").text


def test_the_history_follows_a_renamed_draft(analyst_client):
    services.update_experiment(draft("old"), {"key": "ranker"}, None)
    assert "This is required" in analyst_client.post(f"{PAGE}comments/", {"text": " "}).text
    reply = analyst_client.post(f"{PAGE}comments/", {"text": "<b>Why?</b>"})
    assert [entry.did for entry in reply.context["entries"]] == ["created it", "changed key", "commented"]
    assert "&lt;b&gt;Why?" in reply.text


def test_a_comment_is_deleted_by_its_author_or_an_admin(analyst_client, signed_in, api):
    judged("ranker", "ship", "ship")
    made = api("admin").post("/api/v1/experiments/ranker/comments", {"text": "Hi"}, "application/json").json()
    url = f"{PAGE}comments/{made['id']}/delete/"
    assert analyst_client.post(url).status_code == 403
    assert "decided: Ship treatment" in signed_in("admin").post(url).text
    assert not Comment.objects.exists()


def test_a_viewer_is_offered_nothing(signed_in):
    draft()
    viewer = signed_in("viewer")
    pages = "".join(viewer.get(url).text for url in ("/", PAGE, f"{PAGE}checklist/", f"{PAGE}history/"))
    assert not [link for link in ("/new/", "/edit/", "/clone/", "/start/", "/comments/", "/keys/") if link in pages]
    assert {viewer.post(f"{PAGE}{step}/", {"text": "Hi"}).status_code for step in ("comments", "clone")} == {403}
