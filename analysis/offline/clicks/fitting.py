"""From files of validated events to a fitted click model's report."""

from collections.abc import Sequence
from pathlib import Path

from analysis.engine import connect
from analysis.offline.clicks import models, words
from analysis.offline.clicks.log import build_shown
from analysis.offline.clicks.qrels import Written, write_qrels
from analysis.offline.report import Report
from analysis.searches import SHARD_SCRIPTS, Progress, attach_events, build_search_facts
from assignment.plan import Thresholds
from ingest.errors import InputError

MODELS = {"pbm": models.position_based, "sdbn": models.simplified_dbn}
# The searches' outcomes play no part, so the last script gives way to one that only lists them.
SCRIPTS = (*SHARD_SCRIPTS[:-1], "clicks/searches")


def fit(files: Sequence[str], model: str, *, qrels: Path | None = None, on_progress: Progress | None = None) -> Report:
    """Where the log cannot support `qrels`, no file is written, and the check `qrels` fails and says why."""
    advance = on_progress or (lambda fraction, step: None)
    with connect() as engine:
        attach_events(engine, files)
        build_search_facts(engine, Thresholds(), lambda done, step: advance(0.5 * done, step), SCRIPTS)
        advance(0.5, "Listing the results shown")
        build_shown(engine)
        ((searches, users),) = engine.rows("SELECT count(DISTINCT head), count(DISTINCT usr) FROM lists")
        if not searches:
            raise InputError("No search has `results`, the list of what it showed, and a click model needs them.")
        ((clicks,),) = engine.rows("SELECT count(*) FROM clicked_results")
        advance(0.7, "Fitting the model")
        fitted = MODELS[model](engine)
        written = None
        if qrels:
            advance(0.9, "Writing the qrels")
            written = write_qrels(engine, fitted, qrels) if words.can_grade(model, fitted) else Written(0, 0)
    return words.describe(model, fitted, words.Totals(searches, users, clicks), written)
