"""An experiment's changes, comments and decisions, as one list."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from analysis.models import Decision
from assignment.differences import Difference, spell
from assignment.models import Change, Experiment

_DID = {
    "create": "created it",
    "start": "started it",
    "stop": "stopped it",
    "pause": "paused it",
    "resume": "resumed it",
    "ramp": "raised the traffic",
    "drop": "dropped a variant",
    "phase": "began a new phase",
    "roll_back": "rolled it back",
}


class Entry(NamedTuple):
    at: datetime
    author: str
    did: str
    text: str = ""
    differences: Sequence[Difference] = ()
    comment: int | None = None


def entries(experiment: Experiment) -> list[Entry]:
    """Oldest first."""
    found = [
        *(_change(each, experiment) for each in experiment.changes.all() if each.fields or each.action != "update"),
        *(Entry(each.at, each.author, "commented", each.text, comment=each.pk) for each in experiment.comments.all()),
        *map(_decision, experiment.decisions.order_by("number")),
    ]
    return sorted(found, key=lambda entry: entry.at)


def _change(change: Change, experiment: Experiment) -> Entry:
    # An experiment may be entered after the fact, with its real dates.
    dates = {"create": experiment.created_at, "start": experiment.started_at, "stop": experiment.stopped_at}
    at, differences = dates.get(change.action) or change.at, spell(change.fields)
    if change.action == "roll_out":
        return Entry(at, change.author, f"rolled out {change.fields['winner'][1]}")
    did = _DID.get(change.action) or f"changed {', '.join(each.label.lower() for each in differences)}"
    return Entry(at, change.author, did, differences=differences)


def _decision(decision: Decision) -> Entry:
    against = ", against the verdict" if decision.against_verdict else ""
    return Entry(decision.created_at, decision.who, f"decided: {decision}{against}", decision.takeaway or decision.why)
