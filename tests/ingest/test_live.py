"""The sample and the live view, on worked cases."""

import json
import re
from datetime import timedelta

import pytest
from django.db.models import F

from ingest import inbox, live, sample
from ingest.importing import import_files
from ingest.models import SampledEvent
from tests.ingest.events import event, search

pytestmark = pytest.mark.django_db
URL = "/experiments/e/live/"
RANKINGS = {"a": ["d1"], "b": ["d2"]}


def exposure(**fields):
    return event("exposure", experiment="e", variant="a") | fields


def click(**fields):
    return event("click", search_id="s1", doc_id="d1") | fields


def send(*events):
    inbox.accept(events)
    inbox.drain()


def statuses(trigger=None):
    return {check.name: check.status for check in live.look("e", ["a", "b"], trigger).checks}


def test_events_that_join_in_any_order():
    assert set(statuses("rankings").values()) == {"None yet"}
    for each in (click(), search(), exposure(search_id="s1", rankings=RANKINGS), click(type="dwell", dwell_seconds=4)):
        send(each)
    assert set(statuses("rankings").values()) == {"Arriving"}
    assert [each["type"] for each in live.look("e", ["a"], None).events] == ["dwell", "exposure", "search", "click"]


@pytest.mark.parametrize(
    ("events", "check", "status"),
    [
        ([exposure(experiment="other")], "Exposures", "None yet"),
        ([search(experiment="e")], "Exposures", "None yet"),
        ([search(experiment="e", variant="b")], "Exposures", "Arriving"),
        ([exposure(variant="A")], "Exposures", "Unknown variant"),
        ([exposure(), search(user_id="u2")], "Searches", "Not joined"),
        ([exposure(), search(), click(search_id="s2")], "Clicks", "Not joined"),
        ([exposure(), search(), click(user_id="u2")], "Clicks", "Not joined"),
        ([exposure(search_id="s1"), search()], "Trigger", "Not joined"),
        ([exposure(rankings=RANKINGS), search()], "Trigger", "Not joined"),
    ],
)
def test_common_mistakes_are_named(events, check, status):
    send(*events)
    assert statuses("rankings")[check] == status


def test_under_heavy_traffic_the_sample_stays_small_and_joins():
    users = [f"u{number}" for number in range(3000)]
    send(*(exposure(user_id=user) for user in users))
    for _ in range(6):
        send(*(search(user_id=user) for user in reversed(users)))
        send(*(click(user_id=user) for user in users[1500:] + users[:1500]))
    assert (statuses()["Searches"], statuses()["Exposures"]) == ("Arriving", "Arriving")
    assert statuses()["Clicks"] == "Arriving"
    assert sample.of_experiment("e").count() == sample.FEED_EVENTS
    assert sample.of_experiment("e").values("user_id").distinct().count() == sample.NEW_USERS_A_MINUTE


def test_more_users_are_followed_each_minute():
    send(*(exposure(user_id=number) for number in range(50)))
    send(exposure(user_id="early"))
    SampledEvent.objects.update(received_at=F("received_at") - timedelta(seconds=61))
    send(exposure(user_id="late"))
    assert {"early", "late"} & set(sample.of_experiment("e").values_list("user_id", flat=True)) == {"late"}


def test_made_up_experiments_cannot_fill_the_table(monkeypatch):
    monkeypatch.setattr(sample, "ALL_EVENTS", 30)
    send(*(exposure(experiment=f"e{number}") for number in range(60)))
    assert SampledEvent.objects.count() == 30


def test_imports_are_sampled(tmp_path):
    (tmp_path / "log.json").write_text(json.dumps([exposure(), search()]))
    import_files([tmp_path / "log.json"])
    assert statuses()["Searches"] == "Arriving"


def test_the_view_shows_text_as_text_with_rejections_and_only_changes(analyst_client):
    send(exposure(), search(query="<b>\0" + "x" * 9000), click(doc_id=None))
    page = analyst_client.get(URL).text
    assert "&lt;b&gt;" in page
    assert "doc_id is required when type is click" in page
    seen = {"seen": re.search(r'name="seen" value="(\w+)"', page)[1]}
    assert analyst_client.get(URL, seen).status_code == 204
    send(click())
    assert analyst_client.get(URL, seen).status_code == 200
