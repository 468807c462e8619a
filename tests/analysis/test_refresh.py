from datetime import timedelta

import pytest
from django.utils import timezone

from analysis import jobs, pipeline, tasks
from analysis.models import Refresh, Snapshot
from analysis.refresh import refresh_of, request_refresh
from assignment.append_only import AppendOnlyError
from assignment.models import Experiment
from ingest import inbox, leases
from ingest.models import Lease
from tests.analysis.live_experiment import ago, refreshed, send, started

pytestmark = pytest.mark.django_db


@pytest.fixture
def later(monkeypatch):
    """Moves the clock on."""

    def move(**span):
        before = timezone.now
        monkeypatch.setattr(timezone, "now", lambda: before() + timedelta(**span))

    return move


@pytest.fixture
def during_analysis(monkeypatch):
    """Runs an action in the middle of each analysis."""
    real = pipeline.analyse_events

    def arrange(action):
        def analyse(files, plan, **options):
            action(plan, options["on_progress"])
            return real(files, plan, **options)

        monkeypatch.setattr(pipeline, "analyse_events", analyse)

    return arrange


@pytest.fixture
def sweep(monkeypatch):
    """Drains the inbox, sweeps, runs what the sweep woke, and returns those experiments' keys."""

    def run():
        woken = []
        monkeypatch.setattr(jobs, "wake", lambda task, job: isinstance(job, Refresh) and woken.append(job))
        inbox.drain()
        tasks.sweep()
        for job in woken:
            tasks.refresh_experiment(job.pk)
        return [job.experiment.key for job in woken]

    return run


def test_snapshot_covers_events_still_in_the_inbox_and_never_changes():
    experiment = started()
    send()
    snapshot = refreshed(experiment).latest
    assert list(snapshot.result().users.items()) == [("control", 20), ("bm25", 20)]
    assert snapshot.store_version is not None
    for change in (snapshot.save, snapshot.delete, Snapshot.objects.all().delete, Snapshot.objects.update):
        with pytest.raises(AppendOnlyError):
            change()


def test_a_message_delivered_twice_makes_one_snapshot():
    experiment = started()
    refreshed(experiment)
    tasks.refresh_experiment(experiment.pk)
    assert Snapshot.objects.count() == 1


def test_a_request_during_a_refresh_runs_after_it(during_analysis, sweep):
    experiment = started()
    during_analysis(lambda plan, progress: Snapshot.objects.exists() or (send(), request_refresh(experiment)))
    job = refreshed(experiment)
    assert (job.state, job.latest.request, job.latest.result().users["bm25"]) == ("queued", 1, 0)
    assert sweep() == ["ranker"]
    job = refresh_of(experiment)
    assert (job.state, job.latest.request, job.latest.result().users["bm25"]) == ("idle", 2, 20)


def test_progress_is_stored(during_analysis):
    seen = []
    during_analysis(lambda plan, progress: (progress(0.4, "Counting"), seen.append(Refresh.objects.get())))
    refreshed(started())
    assert [(job.state, job.progress, job.step) for job in seen] == [("running", 0.4, "Counting")]


def test_a_held_job_is_left_alone():
    experiment = started()
    with leases.hold(f"analysis.refresh:{experiment.pk}"):
        assert refreshed(experiment).state == "queued"


def test_only_the_holder_commits_and_the_work_resumes(during_analysis, sweep, later):
    experiment = started()
    during_analysis(lambda plan, progress: Lease.objects.all().delete())
    assert refreshed(experiment).latest is None
    during_analysis(lambda plan, progress: None)
    later(seconds=11)
    assert sweep() == ["ranker"]
    assert refresh_of(experiment).latest is not None


def test_a_killed_worker_is_reported_and_its_work_resumes(during_analysis, sweep, later):
    def die(plan, progress):
        progress(0.5, "Counting")
        raise SystemExit

    experiment = started()
    during_analysis(die)
    with pytest.raises(SystemExit):
        refreshed(experiment)
    assert sweep() == []
    assert "at the step “Counting”" in refresh_of(experiment).error
    during_analysis(lambda plan, progress: None)
    later(seconds=11)
    assert sweep() == ["ranker"]
    assert refresh_of(experiment).state == "idle"


def test_a_failure_is_stored_backs_off_and_blocks_nobody(during_analysis, sweep, later):
    def fail(plan, progress):
        if plan.experiment == "broken":
            raise OSError("No space left on device")

    broken, healthy = started("broken"), started()
    send()
    during_analysis(fail)
    assert sorted(sweep()) == ["broken", "ranker"]
    assert refresh_of(broken).error == "OSError: No space left on device"
    assert refresh_of(healthy).latest is not None
    assert sweep() == []
    later(seconds=11)
    assert sweep() == ["broken"]
    later(seconds=11)
    assert sweep() == []
    during_analysis(lambda plan, progress: None)
    job = refreshed(broken)
    assert (job.state, job.error, job.attempts) == ("idle", "", 0)


def test_running_experiment_is_refreshed_hourly_and_only_with_news(sweep, later):
    started()
    assert sweep() == []
    send()
    assert sweep() == ["ranker"]
    send(range(40, 50))
    later(minutes=59)
    assert sweep() == []
    later(minutes=2)
    assert sweep() == ["ranker"]
    later(days=2)
    assert sweep() == []


def test_first_effects_do_not_wait_an_hour(sweep, later):
    experiment = started()
    send(key="another")
    assert sweep() == ["ranker"]
    send(range(40, 80))
    later(seconds=11)
    assert sweep() == ["ranker"]
    assert refresh_of(experiment).has_effects


def test_open_sessions_are_counted_later_without_new_events(sweep, later):
    experiment = started()
    send(when=ago(minutes=1))
    sweep()
    assert refresh_of(experiment).latest.result().data.open_sessions == 40
    later(minutes=5)
    assert sweep() == []
    later(minutes=26)
    assert sweep() == ["ranker"]
    assert refresh_of(experiment).latest.result().data.open_sessions == 0


def test_stopped_experiment_is_refreshed_after_its_stop_and_for_late_events_only(sweep, later):
    experiment = started()
    send()
    sweep()
    Experiment.objects.update(status="stopped", stopped_at=ago(days=3), updated_at=ago(days=0))
    assert sweep() == ["ranker"]
    send(range(100, 110), key="another", when=ago(hours=1))
    later(minutes=61)
    assert sweep() == []
    send(range(40, 50), when=ago(days=8))
    later(minutes=61)
    assert sweep() == ["ranker"]
    assert refresh_of(experiment).latest.result().users["bm25"] == 25
