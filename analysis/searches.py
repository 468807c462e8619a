"""From events to searches: runs the rules in `sql/searches`, which leave the view `search_facts`."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta

from analysis.engine import Engine
from assignment.plan import Thresholds
from ingest.schema import EVENT_SCHEMA

Progress = Callable[[float, str], None]

SECOND = 1_000_000
DAY = 86_400 * SECOND
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

STEPS = {
    "1_duplicates": "Removing duplicates",
    "2_clicks": "Joining clicks to searches",
    "3_timeline": "Finding sessions and dwell",
    "4_folding": "Folding keystrokes and repeats",
    "5_facts": "Judging each search",
}


def microseconds(moment: datetime) -> int:
    return (moment - EPOCH) // timedelta(microseconds=1)


def attach_events(engine: Engine, files: Sequence[str]) -> None:
    if files:
        engine.attach_files("events", files)
    else:
        engine.attach_table("events", EVENT_SCHEMA.empty_table())


def build_search_facts(engine: Engine, thresholds: Thresholds, on_progress: Progress) -> None:
    values = {
        "session_gap": round(thresholds.session_gap_seconds * SECOND),
        "typing": round(thresholds.typing_seconds * SECOND),
        "satisfied": round(thresholds.satisfied_seconds * SECOND),
        "satisfied_seconds": float(thresholds.satisfied_seconds),
        "reformulation": round(thresholds.reformulation_seconds * SECOND),
        "word_overlap": float(thresholds.word_overlap),
        "edit_share": float(thresholds.edit_share),
    }
    for done, (script, label) in enumerate(STEPS.items()):
        on_progress(done / len(STEPS), label)
        engine.run_script(f"searches/{script}", values)
