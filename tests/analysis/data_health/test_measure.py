import csv
from datetime import date

import pytest

from analysis.data_health.measure import measure
from assignment.metrics import BUILT_IN
from tests.analysis.logs import CASES, as_files, click, event, search, worked_log

DAY = 86_400


@pytest.fixture
def measured(tmp_path):
    return lambda events: measure(as_files(events, tmp_path), lambda done, step: None)


def test_the_worked_log_is_counted_as_its_cases_say(measured):
    report = measured(worked_log())
    (span,) = report.spans
    assert span.periods == [date(2026, 12, 7), date(2026, 12, 8)]
    logged = [row["type"] for row in worked_log()]
    assert {row.type: row.events for row in span.types} == {name: logged.count(name) for name in logged}
    assert report.daily_volume["search"] == {date(2026, 12, 7): logged.count("search") - 1, date(2026, 12, 8): 1}
    assert {name: span.total(name) for name in span.counts} == {
        "events": len(logged),
        "duplicates": 2,  # retry
        "logged_searches": logged.count("search") - 1,
        "keystrokes": 5,  # typing
        "repeats": 4,  # paging twice, facet-call, back-button
        "logged_clicks": logged.count("click") - 1,
        "orphan_clicks": 1,
        "logged_dwells": 3,
        "orphan_dwells": 0,
        "joined_clicks": logged.count("click") - 2,
        "inferred_dwells": 6,  # last-click, bounce, two-sessions, before-exposure, named-search, back-button
    }


def test_baselines_are_the_ratios_of_the_worked_sums(measured):
    # With no experiment, these two users have searches that the worked sums leave out.
    others = ("before-exposure", "both-variants")
    (span,) = measured([row for row in worked_log() if row["user_id"] not in others]).spans
    with (CASES / "search-log.expected.csv").open(encoding="utf-8") as file:
        users = [row for row in csv.DictReader(file) if row["user_id"] not in others]
    known = [metric for metric in BUILT_IN.values() if {metric.numerator, metric.denominator} <= users[0].keys()]
    assert len(known) == 8
    for metric in known:
        top, bottom = (sum(int(user[name]) for user in users) for name in (metric.numerator, metric.denominator))
        assert span.baselines[metric.key].overall == pytest.approx(top / bottom), metric.key
    assert span.baselines["latency_p95"].overall is None


def test_users_with_equal_times_are_counted_once(measured):
    log = [search("u", 0, "a", "la"), search("u", 0, "b", "lamp"), search("u", 9, "c", "lamp")]
    log += [search("u", DAY, "c", "lamp"), click("u", 20, "c"), click("u", 20, "c"), click("u", 30, "lost")]
    (span,) = measured(log).spans
    assert span.counts["duplicates"] == [1, 1]
    assert [span.total(name) for name in ("logged_searches", "keystrokes", "repeats", "orphan_clicks")] == [3, 1, 1, 1]


def test_years_and_hundreds_of_types_give_a_small_report(measured):
    log = [search("u", -day * DAY, f"s{day}", "lamp", latency_ms=day) for day in range(1100)]
    log += [click("u", 5, "s0"), *(event(f"type{number}", "u", 0) for number in range(300))]
    days, weeks, months = measured(log).spans
    assert [len(span.periods) for span in (days, weeks, months)] == [60, 53, 37]
    assert (months.total("events"), months.type_count, len(months.types), len(months.volume)) == (1401, 302, 200, 5)
    assert days.baselines["click_rate"].values == [0] * 59 + [1]
    assert days.baselines["latency_p95"].overall == pytest.approx(0.95 * 59)
    # The last day is Monday 7 December.
    assert weeks.baselines["return_rate"].values[-2:] == [1, 0]
    assert months.baselines["sessions_per_user"].values[-2:] == [30, 7]


def test_a_stray_event_does_not_hide_an_old_log(measured):
    report = measured([*(event("view", user, -900 * DAY) for user in range(300)), event("test", "u", 0)])
    assert (report.span(None).grain, report.span("day").total("events")) == ("month", 1)
