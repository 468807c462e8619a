import csv
import json
from pathlib import Path

from assignment.metrics import BUILT_IN
from tests import reference

CASES = Path(__file__).parent / "cases"


def worked_sums():
    events = [json.loads(line) for line in (CASES / "search-log.jsonl").read_text(encoding="utf-8").splitlines()]
    return reference.user_sums(events, "ranker-v2")


def test_the_reference_gives_the_worked_cases():
    with (CASES / "search-log.expected.csv").open(encoding="utf-8") as file:
        expected = {row.pop("user_id"): row for row in csv.DictReader(file) if row.pop("why") and row["variant"]}
    names = expected["typo"].keys()
    assert {user: {name: str(sums[name]) for name in names} for user, sums in worked_sums().items()} == expected


def test_the_reference_has_every_sum_that_a_metric_names():
    names = {name for metric in BUILT_IN.values() for name in (metric.numerator, metric.denominator)}
    assert worked_sums()["typo"].keys() == names | {"variant"}


def test_clicks_on_a_second_page_count_from_the_first():
    # Worked out: d1 to d5 are shown from 10:00:01, and d4 is clicked at 10:00:12.
    expected = {"results_shown": 5, "results_clicked": 1, "first_click_seconds": 11, "reciprocal_ranks": 1 / 4}
    assert worked_sums()["paging"].items() >= expected.items()
