"""What the suite checks. To add a study, write a class with a `title` and a `run`, and list it here."""

from calibration.studies import clicks, coverage, decisions, interleaving, looks, replay
from calibration.suite import Study

STUDIES: list[Study] = [
    *decisions.STUDIES,
    *coverage.STUDIES,
    *looks.STUDIES,
    *interleaving.STUDIES,
    *clicks.STUDIES,
    *replay.STUDIES,
]
