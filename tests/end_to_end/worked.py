"""The worked log of tests/cases, and the totals of its expected sums."""

import csv
from datetime import UTC, datetime, timedelta

from tests.analysis.logs import CASES, worked_log

KEY = "ranker-v2"


def events():
    """Moved by whole days to last week, so that its sessions are closed whatever today is."""
    log = worked_log()
    times = [datetime.fromisoformat(event["timestamp"]) for event in log]
    shift = timedelta(days=(datetime.now(UTC) - max(times)).days - 7)
    return [event | {"timestamp": (time + shift).isoformat()} for event, time in zip(log, times, strict=True)]


def total(variant, name):
    with (CASES / "search-log.expected.csv").open(encoding="utf-8") as file:
        return sum(int((row | {"users": 1})[name]) for row in csv.DictReader(file) if row["variant"] == variant)


def rates(numerator, denominator):
    return [total(variant, numerator) / total(variant, denominator) for variant in ("control", "treatment")]
