"""Logs in which a click could be matched to the wrong owner."""

import pytest

from tests.analysis.interleaving.logs import analysed, exposure, failed
from tests.analysis.logs import click, search


def shown(user):
    return [exposure(user, 0, "s", "ABAB" if user % 2 else "BABA"), search(user, 0, "s", "shoes")]


@pytest.mark.parametrize(("base", "decision"), [(1, "ship"), (0, "invalid")])
def test_positions_from_zero_give_no_reversed_verdict(tmp_path, base, decision):
    """Everyone clicks both of B's results. Read one place too high, all that are left are A's."""
    clicks = [
        click(user, 5 + place, "s", f"d{place}", position=place + base, dwell_seconds=60)
        for user in range(400)
        for place in ((1, 3) if user % 2 else (0, 2))
    ]
    events = [event for user in range(400) for event in shown(user)] + clicks
    assert analysed(events, tmp_path).verdicts["B"].decision == decision


def test_an_unclicked_last_result_alone_is_no_fault(tmp_path):
    events = [event for user in range(400) for event in (*shown(user), click(user, 5, "s", position=1))]
    assert "positions" not in failed(analysed(events, tmp_path))


def test_a_click_with_no_place_is_no_tie(tmp_path):
    (pair,) = analysed([*shown(1), click(1, 5, "s")], tmp_path).interleaving
    assert (pair.ties, pair.delta_ab) == (0, None)
    assert "has a position" in pair.unavailable


@pytest.mark.parametrize(("results", "decision"), [("abcd", "ship"), ("xabcd", "invalid"), ("abcdefghij", "ship")])
def test_a_result_added_after_merging_gives_no_reversed_verdict(tmp_path, results, decision):
    """Everyone clicks B's first result."""
    events = []
    for user in range(400):
        merged, searched = shown(user)
        events += [merged, searched | {"results": list(results)}, click(user, 5, "s", "ab"[user % 2])]
    assert analysed(events, tmp_path).verdicts["B"].decision == decision
