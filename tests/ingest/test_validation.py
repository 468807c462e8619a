"""Expected values are worked cases of the rules in docs/events.md."""

from datetime import UTC, datetime, timedelta
from itertools import combinations, zip_longest

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingest.fields import FIELDS
from ingest.schema import EVENT_SCHEMA
from ingest.validation import check_records
from tests.ingest.events import AT, EPOCH, event, search

GOOD = [
    ("user_id", 123, "123"),
    ("user_id", 123.0, "123"),
    ("user_id", "0123", "0123"),
    ("user_id", 2**80, "1208925819614629174706176"),
    ("query", "", ""),
    ("type", "Search", "search"),
    ("results", [], []),
    ("results", [1, "01", 2.0, 2**64], ["1", "01", "2", "18446744073709551616"]),
    ("attributes", {"b": True, "a": 5, "c": None, "d": 1.5}, [("a", "5"), ("b", "true"), ("d", "1.5")]),
    ("rankings", {"b": [1], "a": ["2"]}, [("a", ["2"]), ("b", ["1"])]),
    ("teams", ["a", None], ["a", None]),
    ("answered", "Yes", True),
    ("position", 3.0, 3),
    ("position", 0, 0),
    ("type", "search.", "search"),
    ("type", "ＳＥＡＲＣＨ", "search"),
    ("type", "search.v2", "search.v2"),
    ("value", -2, -2.0),
    ("timestamp", EPOCH, AT),
    ("timestamp", EPOCH * 1000 + 5, AT + timedelta(milliseconds=5)),
    ("timestamp", EPOCH + 0.25, AT + timedelta(milliseconds=250)),
    ("timestamp", "2026-12-07 10:00:00", AT),
    ("timestamp", "2026-12-07T15:30+0530", AT),
    ("timestamp", "2026-12-07 10:00:00.000001999 UTC", AT + timedelta(microseconds=1)),
]
BAD = [
    *[("user_id", value) for value in (None, "", True, {"a": 1}, [1], 1e20, float("nan"), "\ud800", "x" * 20_000)],
    *[("dwell_seconds", value) for value in (-1, float("nan"), float("inf"), "long", True, [], 10**400)],
    *[("position", value) for value in (-1, 1.5, 2**40)],
    *[("results", value) for value in ("abc", 5, [None], [[1]], {"a": 1}, [True], ["d"] * 10_001)],
    *[("attributes", value) for value in ([["a", "b"]], {"a": {"b": 1}}, {"a": [1]}, {"\ud800": "x"})],
    *[("rankings", value) for value in ({"a": "abc"}, {"a": [None]}, ["a"])],
    *[("timestamp", value) for value in (0, 86_400, 1e300, "2026-02-30T10:00:00Z", "07/12/2026 10:00", "2026-12-07")],
    ("timestamp", (datetime.now(UTC) + timedelta(days=2)).date().isoformat() + "T23:00:00Z"),
    ("answered", "maybe"),
    ("query", None),
    ("query", ["shoes"]),
    ("search_id", None),
]
FULL = search(results=["d"], attributes={"a": "b"}, rankings={"a": ["d"]}, position=1, dwell_seconds=1.5, answered=True)


@pytest.mark.parametrize("others", [[], [FULL]], ids=["alone", "mixed"])
@pytest.mark.parametrize(("field", "value", "expected"), GOOD)
def test_value_is_converted(field, value, expected, others):
    checked = check_records([*others, search(unknown={"x": [1]}) | {field: value}])
    assert checked.rejected == []
    assert checked.events[field][-1].as_py() == expected


@pytest.mark.parametrize("others", [[], [FULL]], ids=["alone", "mixed"])
@pytest.mark.parametrize(("field", "value"), BAD, ids=lambda value: ascii(value)[:30])
def test_bad_value_rejects_only_its_event(field, value, others):
    checked = check_records([*others, search() | {field: value}, *others])
    [(index, reason)] = checked.rejected
    assert (index, reason.split()[0]) == (len(others), field)
    assert checked.events.to_pylist() == check_records(others * 2).events.to_pylist()


def test_exposure_needs_experiment_and_variant_or_teams():
    exposures = [
        event("exposure", variant="a"),
        event("exposure", experiment="e"),
        event("exposure", experiment="e", variant="a"),
        event("exposure", experiment="e", teams=["a"], search_id="s1"),
    ]
    assert [index for index, _ in check_records(exposures).rejected] == [0, 1]


def test_derived_text_and_counts():
    events = check_records([search(query=" ＲＥＤ \u00a0Shoes", results=[]), search()]).events
    assert events["query_text"].to_pylist() == ["red shoes", "shoes"]
    assert events["results_shown"].to_pylist() == [0, None]


def differ_at(rankings):
    """The definition, over every pair."""
    pairs = list(combinations((rankings or {}).values(), 2))
    ranks = [rank for pair in pairs for rank, (a, b) in enumerate(zip_longest(*pair), 1) if a != b]
    return min(ranks, default=0) if pairs else None


@pytest.mark.parametrize("lengths", [(0, 3), (2, 2)])
@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.data())
def test_rankings_differ_where_the_definition_says(lengths, data):
    ranking = st.lists(st.sampled_from("xy"), min_size=lengths[0], max_size=lengths[1])
    rows = data.draw(st.lists(st.none() | st.dictionaries(st.sampled_from("abc"), ranking), max_size=6))
    events = check_records([search(rankings=rankings) for rankings in rows]).events
    assert events["rankings_differ_at"].to_pylist() == [differ_at(rankings) for rankings in rows]


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=3),
    max_leaves=5,
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.sampled_from(list(FIELDS)), st.lists(ANY_JSON, max_size=4))
def test_an_event_fares_the_same_in_any_company(field, values):
    records = [search() | {field: value} for value in values]
    together = check_records(records)
    together.events.validate(full=True)
    assert together.events.schema == EVENT_SCHEMA
    assert together.events.to_pylist() == [row for one in records for row in check_records([one]).events.to_pylist()]
    assert len(together.events) + len(together.rejected) == len(records)
