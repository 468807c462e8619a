import os
from datetime import datetime, timedelta

import pyarrow.dataset as ds
import pytest
from click.testing import CliRunner
from django.test import Client
from django.utils import timezone
from msgspec.structs import replace

from analysis import jobs, schedule
from analysis.models import Decision, Refresh, WeeklyReview
from analysis.pipeline import analyse_events
from analysis.review import weeks
from analysis.tasks import refresh_experiment
from assignment import services
from assignment.models import Experiment
from assignment.serving.published import published
from ingest import store
from tiebreak import paths, server
from tiebreak.cli import main
from tiebreak.demo.seed import Demo
from tiebreak.demo.stories import BREACH, CLICKBAIT, DRAFT, FLAT, INTERLEAVING, MISMATCH, UNDER_WAY, WIN

pytestmark = pytest.mark.django_db(transaction=True)

# Only the start's place in the week matters: the events are the same, and the week ends cut them elsewhere.
MONDAY = datetime.fromisoformat("2026-03-09T00:00Z")
EVERY_START = [MONDAY + timedelta(hours=hours) for hours in (0.01, 167.9, 84, 34, 130, 9, 58, 107, 155)]
STARTS = EVERY_START if os.environ.get("TIEBREAK_TEST_EVERY_START") else EVERY_START[:1]


def small(story):
    return replace(story, scenario=replace(story.scenario, users=100))


@pytest.fixture(autouse=True)
def _own_home(settings, tmp_path):
    settings.HOME = tmp_path


@pytest.fixture
def set_clock(monkeypatch):
    real = timezone.now

    def set_to(moment):
        offset = moment - real()
        monkeypatch.setattr(timezone, "now", lambda: real() + offset)
        # A field's default keeps the real clock.
        monkeypatch.setattr(Refresh._meta.get_field("not_before"), "_get_default", timezone.now)

    return set_to


def played(demo):
    demo.catch_up()
    for job in jobs.due(Refresh):
        refresh_experiment(job.pk)
    return demo


def result_of(story):
    return Refresh.objects.get(experiment__key=story.key).latest.result()


def placed(review):
    return {e.key: (s.key, e.headline and e.headline.verdict) for s in review.sections for e in s.experiments}


def stored_events():
    return ds.dataset(store.current().files).to_table().to_pylist()


@pytest.mark.parametrize("start", STARTS, ids=lambda start: f"{start:%a-%H:%M}")
def test_each_story_shows_what_it_was_written_to_show(start, set_clock):
    set_clock(start)
    played(Demo())
    review = weeks.this_week()
    assert placed(review) == {
        BREACH.key: ("broken", "stop"),
        MISMATCH.key: ("broken", "invalid"),
        WIN.key: ("ready", "ship"),
        UNDER_WAY.key: ("running", "keep_running"),
        INTERLEAVING.key: ("decided", "ship"),
        CLICKBAIT.key: ("decided", "stop"),
        FLAT.key: ("decided", "no_gain"),
        DRAFT.key: ("up_next", None),
    }
    entries = {entry.key: entry for entry in review.entries}
    assert not any(entry.problems for entry in review.entries)
    assert entries[UNDER_WAY.key].days_left > 0
    assert "Verdict was “Keep running”" in entries[WIN.key].changes
    assert [check.check for check in result_of(CLICKBAIT).health if not check.passed] == ["clickbait"]
    assert [row.metric for row in result_of(BREACH).metrics if row.safety == "harmed"] == ["latency_p95"]
    assert {moved.query for moved in result_of(WIN).queries[0].gains} == {"laptop", "jacket"}
    assert not Decision.objects.filter(against_verdict=True).exists()

    last, second, third = (placed(week.review()) for week in WeeklyReview.objects.all())
    assert [week[INTERLEAVING.key][0] for week in (third, second)] == ["ready", "decided"]
    assert [week[FLAT.key][0] for week in (third, second, last)] == ["running", "ready", "decided"]

    win = Experiment.objects.get(key=WIN.key)
    assert win.follows.decisions.get().created_at < win.created_at
    plain = analyse_events(store.current().files, replace(win.analysis_plan(), plain=True))
    [(low, high)] = [row.ci for row in plain.metrics if row.role == "primary"]
    assert low < 0 < high
    schedule.ask_for_refreshes()
    assert not jobs.due(Refresh).exists()


def test_traffic_goes_on_while_it_runs_and_after_a_restart(set_clock):
    stories = [small(UNDER_WAY), DRAFT]
    set_clock(MONDAY + timedelta(days=3))
    demo = played(Demo(stories))
    services.delete_experiment(Experiment.objects.get(key=DRAFT.key), None)
    set_clock(MONDAY + timedelta(days=5))
    demo.top_up()
    assert max(event["timestamp"] for event in stored_events()) > MONDAY + timedelta(days=4)

    set_clock(MONDAY + timedelta(days=9))
    played(Demo(stories))
    for review in (weeks.this_week(), WeeklyReview.objects.first().review()):
        assert placed(review) == {UNDER_WAY.key: ("running", "keep_running")}
    assert sum(result_of(UNDER_WAY).users.values()) > 150
    exposures = [event for event in stored_events() if event["type"] == "exposure"]
    given = [published.get().definitions.assign(e["experiment"], e["user_id"]).variant for e in exposures]
    assert [exposure["variant"] for exposure in exposures] == given


def test_an_interrupted_start_carries_on_and_stores_nothing_twice(monkeypatch):
    def interrupt(*args):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(weeks, "freeze", interrupt)
        Demo([small(CLICKBAIT)]).catch_up()
    before = store.current()
    played(Demo([small(CLICKBAIT)]))
    assert store.current() == before
    assert (Decision.objects.count(), WeeklyReview.objects.count()) == (1, 3)


def test_pages_wait_while_it_is_prepared(monkeypatch, tmp_path):
    monkeypatch.setenv("TIEBREAK_HOME", str(tmp_path))
    paths.preparing().touch()
    client = Client()
    assert b"Preparing the demo" in client.get("/").content
    assert b"Preparing" not in client.get("/healthz").content
    paths.preparing().unlink()
    assert client.get("/").status_code == 302


def test_the_demo_is_served_apart_from_real_data_and_channels(monkeypatch, tmp_path):
    served = {}
    monkeypatch.setenv("TIEBREAK_HOME", str(tmp_path))
    channels = {"TIEBREAK_SMTP_HOST", "TIEBREAK_WEBHOOK_URL", "TIEBREAK_ALERT_EMAILS"}
    for name in channels:
        monkeypatch.setenv(name, "real")
    monkeypatch.setattr(server, "serve", lambda host, port, feed: served.update(os.environ, port=port))
    assert CliRunner().invoke(main, ["demo", "--port", "8123"]).exit_code == 0
    assert (served["TIEBREAK_HOME"], served["port"]) == (str(tmp_path / "demo"), 8123)
    assert not channels & served.keys()
