"""The step that User Behavior Insights events need before the rules that all events share."""

from analysis.engine import Engine
from ingest.mapping.ubi import MARK


def link(engine: Engine, name: str) -> None:
    """Leave the view `name` over `unlinked_events`. A log with no such events pays for one scan of an empty column."""
    found = engine.rows("SELECT 1 FROM unlinked_events WHERE method = $mark LIMIT 1", {"mark": MARK})
    if found:
        engine.run_script("ubi")
    engine.run(f"CREATE VIEW {name} AS SELECT * FROM {'linked_events' if found else 'unlinked_events'}")
