import subprocess
import sys

from analysis import pipeline, tasks
from analysis.refresh import refresh_of
from tests.analysis.live_experiment import ago, refreshed, send, started

URL = "/experiments/ranker/results/"


def test_with_no_events_the_page_says_what_to_send_and_keeps_looking(analyst_client):
    started()
    page = analyst_client.get(URL).text
    assert '"experiment": "ranker", "variant": "control"' in page
    assert 'hx-trigger="every' in page


def test_fresh_events_are_explained(analyst_client):
    experiment = started()
    send(when=ago(minutes=1))
    refreshed(experiment)
    assert "after 30 minutes without a search or click, and 40 are still open" in analyst_client.get(URL).text


def test_refresh_shows_progress_then_swaps_in_the_results(analyst_client):
    experiment = started()
    send()
    assert "Waiting for a worker" in analyst_client.post(f"{URL}refresh/?shown=").text
    tasks.refresh_experiment(experiment.pk)
    reply = analyst_client.get(f"{URL}progress/?shown=")
    assert reply["HX-Retarget"] == "#results"
    order = ["Data complete to", 'class="decision"', "Health", "<h3>Satisfied clicks", "<h3>Reformulation"]
    order.append("Other metrics")
    assert sorted(order, key=reply.text.index) == order
    assert 'hx-trigger="every' not in reply.text
    assert "HX-Retarget" not in analyst_client.get(f"{URL}progress/?shown={refresh_of(experiment).latest_id}")


def test_a_failure_shows_its_cause_above_the_last_results(analyst_client, monkeypatch):
    def fail(*args, **options):
        raise OSError("<disk> is full")

    experiment = started()
    send()
    refreshed(experiment)
    monkeypatch.setattr(pipeline, "analyse_events", fail)
    refreshed(experiment)
    page = analyst_client.get(URL).text
    assert page.index("&lt;disk&gt; is full") < page.index("Satisfied clicks")


def test_viewers_read_but_do_not_refresh(signed_in, client):
    started()
    viewer = signed_in("viewer")
    assert 'id="refresh"' not in viewer.get(URL).text
    assert viewer.post(f"{URL}refresh/").status_code == 403
    assert client.get(URL).status_code == 302


def test_web_processes_load_neither_duckdb_nor_scipy():
    script = """
import sys, django
django.setup()
import analysis.api, analysis.tasks, analysis.urls
print(sorted({"duckdb", "scipy", "deltalake"} & set(sys.modules)))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "[]\n"


def test_an_earlier_snapshot_opens_as_it_was(analyst_client):
    experiment = started()
    send()
    first = refreshed(experiment).latest_id
    send(range(40, 60))
    refreshed(experiment)
    page = analyst_client.get(f"/experiments/ranker/snapshots/{first}/").text
    assert "an earlier result" in page
    assert "40 users" in page
    assert "Clicks by position" in page
    assert "60 users" in analyst_client.get(URL).text
    started("other")
    assert analyst_client.get(f"/experiments/other/snapshots/{first}/").status_code == 404


def test_many_variants_load_as_they_are_opened(analyst_client):
    experiment = started(variants=[{"key": key, "weight": 1} for key in ("control", "bm25", "c", "d", "e")])
    send(range(4))
    address = f"/experiments/ranker/snapshots/{refreshed(experiment).latest_id}/variants/"
    page = analyst_client.get(URL).text
    assert f"{address}3/" in page
    assert "<h3>Satisfied clicks" not in page
    assert "<h3>Satisfied clicks" in analyst_client.get(f"{address}0/").text
    assert analyst_client.get(f"{address}4/").status_code == 404


def test_a_full_plan_gives_the_day_that_ends_its_week(analyst_client):
    experiment = started(planned_users=40)
    send(range(20), when=ago(days=3.5))
    send(range(20, 40), when=ago(hours=1))
    refreshed(experiment)
    assert "Day 4 of 7" in analyst_client.get(URL).text
