from datetime import UTC, date, datetime, timedelta

import pytest

from analysis import tasks
from analysis.models import WeeklyReview
from analysis.review import weeks
from analysis.review.decisions import record
from analysis.signals import week_frozen
from tests.analysis.review.made import DAY, NOW, draft, running, show


@pytest.fixture
def sent():
    weeks_sent = []

    def receive(review, **_):
        weeks_sent.append(review.week)

    week_frozen.connect(receive)
    yield weeks_sent
    week_frozen.disconnect(receive)


@pytest.mark.parametrize(
    ("zone", "week", "end"),
    [
        # Berlin goes from UTC+1 to UTC+2 on 29 March 2026, and Los Angeles from UTC-7 to UTC-8 on 1 November.
        ("Europe/Berlin", date(2026, 3, 16), datetime(2026, 3, 22, 23, tzinfo=UTC)),
        ("Europe/Berlin", date(2026, 3, 23), datetime(2026, 3, 29, 22, tzinfo=UTC)),
        ("America/Los_Angeles", date(2026, 10, 26), datetime(2026, 11, 2, 8, tzinfo=UTC)),
    ],
)
def test_a_week_is_frozen_once_at_the_teams_midnight(settings, sent, zone, week, end):
    settings.TEAM_TIME_ZONE = zone
    draft("idea")
    weeks.freeze(end - timedelta(seconds=1))
    assert week not in sent
    assert [(each.week, each.review().as_of) for each in weeks.freeze(end)] == [(week, end)]
    assert weeks.freeze(end) == weeks.freeze(end + DAY) == []
    assert sent.count(week) == 1


def test_the_loser_of_a_race_to_freeze_sends_nothing(sent):
    draft("idea")
    weeks.freeze(NOW + 7 * DAY)
    assert weeks._freeze(date(2026, 3, 9)) == []
    assert sent == [date(2026, 3, 9)]


def test_nothing_is_frozen_from_before_the_first_experiment():
    draft("idea")
    assert weeks.freeze(NOW) == []


def test_weeks_missed_in_an_outage_are_frozen_as_they_ended(clock, sent):
    experiment = running("test")
    weeks.freeze(NOW + 7 * DAY)
    clock.now += 21 * DAY
    record(experiment, None, choice="do_not_ship", snapshot=show(experiment, "no_gain"), action="stop")
    draft("later")
    tasks.sweep()
    assert sent == [date(2026, 3, 9), date(2026, 3, 16), date(2026, 3, 23)]
    [entry] = WeeklyReview.objects.first().review().entries
    assert (entry.state, entry.decision, entry.headline.verdict) == ("running", None, "keep_running")


def test_a_past_week_stays_as_it_was(clock, api, analyst_client):
    experiment, client = running("test", hypothesis="Before"), api("admin")
    clock.now += 7 * DAY
    weeks.freeze(clock.now)
    before = client.get("/api/v1/review?week=2026-03-09").json()
    record(experiment, None, choice="ship", variant="treatment", snapshot=show(experiment, "ship"), action="roll_out")
    for spelling in ("2026-03-09", "2026-03-15", "2026-W11"):
        assert client.get("/api/v1/review", {"week": spelling}).json() == before
    now = client.get("/api/v1/review").json()
    assert (before["frozen"], now["frozen"], now["week"]) == (True, False, "2026-03-16")
    page = analyst_client.get("/review/?week=2026-03-09").text
    assert ("Past week" in page, "Keep running" in page, "/decision/" in page) == (True, True, False)


@pytest.mark.parametrize(("week", "status"), [("soon", 400), ("2020-01-01", 404), ("9999-12-31", 404)])
def test_a_week_that_is_not_there(api, analyst_client, week, status):
    assert api("admin").get("/api/v1/review", {"week": week}).status_code == status
    assert "This is the current review." in analyst_client.get("/review/", {"week": week}, follow=True).text
