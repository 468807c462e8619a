"""The expected places and words are the rules in docs/review.md, worked out."""

import pytest

from analysis.models import Refresh
from analysis.result import Check, Monitoring
from analysis.review import weeks
from analysis.review.decisions import record
from assignment.allocation.services import pause
from assignment.services import stop_experiment
from tests.analysis.interleaved_results import interleaved, preference
from tests.analysis.review.made import DAY, NOW, draft, running, show


def places():
    return {entry.key: section.key for section in weeks.this_week().sections for entry in section.experiments}


def only():
    [entry] = weeks.this_week().entries
    return entry


def decide(experiment, choice, **more):
    return record(experiment, None, choice=choice, snapshot=experiment.snapshots.last(), why="Because.", **more)


def test_experiments_are_ordered_by_the_action_they_need():
    for verdict in ("stop", "invalid", "keep_running", "ship", "no_gain"):
        running(verdict, verdict)
    decide(running("done", "no_gain"), "do_not_ship", action="stop")
    stop_experiment(running("abandoned"), None)
    draft("idea")
    assert list(places().items()) == [
        ("stop", "broken"),
        ("invalid", "broken"),
        ("ship", "ready"),
        ("abandoned", "ready"),
        ("no_gain", "ready"),
        ("keep_running", "running"),
        ("done", "decided"),
        ("idea", "up_next"),
    ]


def test_harm_stays_on_top_until_users_no_longer_get_it():
    experiment = running("harm", "stop")
    decide(experiment, "do_not_ship")
    assert places() == {"harm": "broken"}
    stop_experiment(experiment, None, NOW - DAY)
    assert places() == {"harm": "decided"}


def test_a_decision_to_wait_lasts_for_the_week(clock):
    experiment = running("win", "ship")
    decide(experiment, "keep_running")
    assert places() == {"win": "running"}
    clock.now += 7 * DAY
    show(experiment, "ship")
    assert places() == {"win": "ready"}


def test_a_shipped_variant_comes_back_if_its_verdict_turns():
    experiment = running("win", "ship")
    decide(experiment, "ship", variant="treatment", action="roll_out")
    show(experiment, "invalid")
    assert places() == {"win": "broken"}


def test_old_decisions_leave_the_review(clock):
    decide(running("done", "no_gain"), "do_not_ship", action="stop")
    clock.now += 21 * DAY
    assert places() == {"done": "decided"}
    clock.now += 7 * DAY
    assert places() == {}


def test_a_failing_refresh_is_broken():
    running("win", "ship")
    Refresh.objects.update(error="The disk is full.")
    assert (places(), only().problems) == ({"win": "broken"}, ["The results cannot be refreshed. The disk is full."])


def test_data_that_stopped_is_noticed_with_no_new_snapshot(clock):
    experiment = running("quiet")
    clock.now += 2 * DAY
    assert only().problems[0].startswith("No new data for 2 days.")
    pause(experiment, None)
    assert places() == {"quiet": "running"}


def test_stale_data_and_no_users_are_broken_but_a_fresh_start_is_not():
    show(running("stale", None), "ship", health=[Check("stale_data", False, "Old.")])
    running("nobody", None)
    running("fresh", None, since=NOW - DAY / 2)
    assert places() == {"stale": "broken", "nobody": "broken", "fresh": "running"}


@pytest.mark.parametrize(
    ("planned", "words"),
    [
        # 40,000 users in 9 days make 80,000 in 18, and that week ends on day 21.
        (80_000, "At least 12 days left"),
        (30_000, "About 5 days left"),
        (10**8, "Over a year left"),
        (None, "No planned end"),
    ],
)
def test_days_left(planned, words):
    running("test", planned_users=planned)
    assert only().progress == words


def test_the_three_deltas_are_shown_unless_the_result_is_invalid():
    experiment = running("test")
    assert [(delta.metric, delta.text, delta.words) for delta in only().headline.outcomes[0].deltas] == [
        ("satisfied_click_rate", "+1.20 pts", "Better"),
        ("reformulation_rate", "−0.80 pts", "Better"),
        ("abandonment_rate", "+0.40 pts", "No clear change"),
    ]
    show(experiment, "invalid")
    assert only().headline.outcomes[0].deltas == []


@pytest.mark.parametrize("pair", [preference("new", "old", 0.06), preference("old", "new", -0.06)])
def test_interleaving_shows_the_challengers_lead(pair):
    show(running("duel", None, arms=("old", "new"), kind="interleaving"), interleaved([pair]))
    [outcome] = only().headline.outcomes
    assert (outcome.status.words, [delta.text for delta in outcome.deltas]) == ("Preferred", ["+6.0 pts"])


def test_changes_are_against_the_last_frozen_week(clock):
    experiment = running("test")
    assert only().changes == ["Newly added"]
    clock.now += 7 * DAY
    weeks.freeze(clock.now)
    show(experiment, "ship", users={"control": 21_000, "treatment": 21_000}, monitoring=Monitoring("always_valid"))
    assert only().changes == ["Verdict was “Keep running”", "2,000 more users"]
