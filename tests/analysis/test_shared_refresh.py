import pytest

from analysis import pipeline, tasks
from analysis.refresh import refresh_of, request_refresh
from tests.analysis.live_experiment import refreshed, send, started

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def passes(monkeypatch):
    """The thresholds of each pass over the events."""
    made, build = [], pipeline.build_search_facts
    monkeypatch.setattr(pipeline, "build_search_facts", lambda *args: (made.append(args[1]), build(*args)))
    return made


@pytest.fixture
def pair():
    first, second = started("first"), started("second", trigger={"kind": "flag"})
    send(range(40), key="first")
    send(range(30, 90), key="second")
    request_refresh(first)
    request_refresh(second)
    return first, second


def before_analysis(monkeypatch, key, act):
    analyse = pipeline.analyse_events

    def interrupted(files, plan, **options):
        if plan.experiment == key:
            act()
        return analyse(files, plan, **options)

    monkeypatch.setattr(pipeline, "analyse_events", interrupted)


def users_of(experiment):
    return sum(refresh_of(experiment).latest.result().users.values())


def test_refreshes_due_together_share_a_pass_and_give_what_each_would_alone(pair, passes):
    first, second = pair
    other = started("other", thresholds={"satisfied_seconds": 90})
    request_refresh(other)
    tasks.refresh_experiment(first.pk)
    assert (len(passes), users_of(first), users_of(second), refresh_of(other).state) == (1, 40, 60, "queued")
    together, alone = refresh_of(second).latest.result(), refreshed(second).latest.result()
    assert (together.users, together.data, together.health) == (alone.users, alone.data, alone.health)
    assert [row.delta for row in together.metrics] == pytest.approx([row.delta for row in alone.metrics])


def test_a_request_made_during_the_pass_sees_the_events_before_it(pair, monkeypatch):
    first, second = pair
    before_analysis(monkeypatch, "first", lambda: (send(range(90, 100), key="second"), request_refresh(second)))
    tasks.refresh_experiment(first.pk)
    assert (users_of(second), refresh_of(second).state) == (70, "idle")


def test_one_failure_does_not_spread(pair, monkeypatch):
    first, second = pair
    before_analysis(monkeypatch, "first", lambda: 1 / 0)
    tasks.refresh_experiment(first.pk)
    assert (refresh_of(first).state, users_of(second)) == ("failed", 60)
