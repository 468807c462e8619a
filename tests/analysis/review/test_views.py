from django.db import connection
from django.test.utils import CaptureQueriesContext

from analysis.models import Decision
from analysis.review import page
from analysis.review.decisions import record
from tests.analysis.review.made import running, show

URL = "/experiments/test/decision/"
MARKUP = "<img src=x>"


def test_an_empty_review_says_what_it_is_for(analyst_client):
    assert "Nothing to review yet" in analyst_client.get("/review/").text


def test_bars_share_a_scale_with_zero_in_the_middle(analyst_client):
    """The widest end, +1.8 pts, lies 46% right of the middle. So +0.6 is at 65.3%, and −1.2 at 19.3%."""
    running("test")
    html = analyst_client.get("/review/").text
    assert 'x1="65.3%" x2="96.0%"' in html
    assert 'x1="19.3%" x2="39.8%"' in html


def test_a_decision_is_on_the_snapshot_that_was_on_screen(analyst_client):
    experiment = running("test", None)
    seen = show(experiment, "ship")
    assert f"{URL}?snapshot={seen.pk}&amp;open" in analyst_client.get("/review/").text
    show(experiment, "stop")
    assert "Newer results have changed the verdict" in analyst_client.get(URL, {"snapshot": seen.pk}).text
    analyst_client.post(f"{URL}?snapshot={seen.pk}", {"choice": "ship:treatment", "replaces": 0})
    made = Decision.objects.get()
    assert (made.snapshot, made.who, made.verdict, made.against_verdict) == (seen, "analyst", "ship", False)
    assert "has turned to “Stop”" in analyst_client.get("/review/").text


def test_the_second_of_two_people_sees_the_first_and_keeps_their_text(analyst_client):
    record(running("test", "no_gain"), None, choice="rerun", snapshot=None, takeaway="Theirs")
    html = analyst_client.post(URL, {"choice": "do_not_ship", "takeaway": "Mine", "replaces": 0}).text
    assert all(text in html for text in ("Yours has not been recorded", "Theirs", "Mine", 'replaces" value="1"'))
    assert Decision.objects.count() == 1


def test_viewers_read_but_do_not_decide(signed_in):
    running("test", "no_gain")
    viewer = signed_in("viewer")
    assert URL not in viewer.get("/review/").text
    assert "<form" not in viewer.get(URL).text
    assert viewer.post(URL, {"choice": "rerun", "replaces": 0}).status_code == 403


def test_another_experiments_snapshot_is_not_found(analyst_client):
    running("test")
    for snapshot in (running("other").snapshots.get().pk, "x", "9" * 30):
        assert analyst_client.get(URL, {"snapshot": snapshot}).status_code == 404


def test_markup_stays_text(analyst_client):
    record(running("test", hypothesis=MARKUP), None, choice="rerun", snapshot=None, why=MARKUP, takeaway=MARKUP)
    for address, times in (("/review/", 3), (URL, 2)):
        html = analyst_client.get(address).text
        assert (html.count("&lt;img src=x&gt;"), MARKUP in html) == (times, False)


def test_queries_do_not_grow_and_every_experiment_is_named(analyst_client, monkeypatch):
    monkeypatch.setattr(page, "CARDS_A_SECTION", 2)
    counts = []
    for number in range(4):
        record(running(f"test-{number}"), None, choice="rerun", snapshot=None)
        with CaptureQueriesContext(connection) as queries:
            html = analyst_client.get("/review/").text
        counts.append(len(queries))
    assert counts[-1] <= counts[0]
    assert (html.count("<article"), html.count(">test-")) == (2, 4)
    assert analyst_client.get("/review/?all").text.count("<article") == 4
