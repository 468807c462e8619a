"""Arms that behave alike but are logged differently. Half of the clicks last 60 seconds, and half 4."""

import pytest

from analysis.pipeline import analyse_events
from assignment.plan import Plan
from tests.analysis.logs import as_files, click, exposure, search

PLAN = Plan(experiment="ranker-v2", split={"control": 1, "treatment": 1})


@pytest.mark.parametrize("broken", PLAN.split)
@pytest.mark.parametrize("fault", [{"dwell_seconds": None}, {"search_id": "unknown"}])
def test_a_gross_gap_in_logging_neither_ships_nor_stops(tmp_path, broken, fault):
    events = []
    for variant in PLAN.split:
        for number in range(600):
            user = f"{variant}{number}"
            clicked = click(user, 5, "s", dwell_seconds=60 if number % 2 else 4)
            logged = clicked | fault if variant == broken and number % 3 else clicked
            events += [exposure(user, 0, variant), search(user, 0, "s", "shoes"), logged]
    verdict = analyse_events(as_files(events, tmp_path), PLAN).verdicts["treatment"]
    assert verdict.decision == "keep_running"
    assert "logged too differently" in verdict.reason
