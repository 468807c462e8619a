"""Where one change's rungs disagree, and how often each rung has foretold the A/B result."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from analysis.ladder.climb import Climb
from analysis.ladder.readings import Call, Reading
from analysis.models import Rung

# With fewer calls than this, even a rung that is always right cannot be told from a coin (two-sided sign test, 5%).
ENOUGH = 6
FINISHED: tuple[Call, ...] = ("better", "worse", "level")
SAID: dict[str, dict[Call, str]] = {
    Rung.JUDGED: {"better": "the judged queries rate it better", "worse": "the judged queries rate it worse"},
    Rung.LOGS: {"better": "the logs predict a gain", "worse": "the logs predict a loss"},
    Rung.INTERLEAVING: {
        "better": "people preferred it in interleaving",
        "worse": "people preferred today’s ranker in interleaving",
        "level": "interleaving found no preference",
    },
    Rung.TEST: {
        "better": "it won the A/B test",
        "worse": "the A/B test found harm",
        "level": "the A/B test found no gain",
    },
}
BLIND_SPOTS: dict[str, str] = {
    Rung.JUDGED: "Judges and users may differ, the queries may not be typical, and unjudged results score nothing.",
    Rung.LOGS: "Logs know only the results that were shown, and count clicks, not satisfaction.",
    Rung.INTERLEAVING: "A preference may be too slight to move a metric, and interleaving tests no guardrail.",
}


class Disagreement(NamedTuple):
    what: str
    why: str


class Record(NamedTuple):
    rung: Rung
    right: int
    # It said better and the test did not win, or it said worse and the test won.
    false_hopes: int
    false_alarms: int
    no_call: int

    @property
    def calls(self) -> int:
        return self.right + self.false_hopes + self.false_alarms

    @property
    def too_few(self) -> bool:
        return self.calls < ENOUGH


def disagreements(readings: dict[str, Reading]) -> list[Disagreement]:
    """Each rung against the highest that contradicts it."""
    found, rungs = [], list(readings.items())
    for at, (rung, low) in enumerate(rungs):
        against = [SAID[above][high.call] for above, high in rungs[at + 1 :] if _contradicts(low, above, high)]
        if against:
            found.append(Disagreement(f"{SAID[rung][low.call].capitalize()}, but {against[-1]}.", BLIND_SPOTS[rung]))
    return found


def _contradicts(low: Reading, above: str, high: Reading) -> bool:
    """An offline result that is unclear contradicts nothing: it had too little data, and no plan."""
    level = (low.call, high.call) == ("better", "level") and "level" in SAID[above]
    return level or {low.call, high.call} == {"better", "worse"}


def track_record(climbs: Iterable[Climb]) -> list[Record]:
    """A variant that stands on two ladders is one result, so it counts once, for the first of them."""
    pairs: dict[str, dict[object, tuple[Call, bool]]] = {rung: {} for rung in BLIND_SPOTS}
    for climb in climbs:
        test = climb.readings.get(Rung.TEST)
        if not (test and test.call in FINISHED):
            continue
        for rung, reading in climb.readings.items():
            if rung in pairs and reading.call in FINISHED:
                pairs[rung].setdefault((test.source, test.candidate), (reading.call, test.call == "better"))
    return [_record(Rung(rung), Counter(found.values())) for rung, found in pairs.items()]


def _record(rung: Rung, counts: Counter[tuple[Call, bool]]) -> Record:
    return Record(
        rung,
        right=counts["better", True] + counts["worse", False],
        false_hopes=counts["better", False],
        false_alarms=counts["worse", True],
        no_call=counts["level", True] + counts["level", False],
    )
