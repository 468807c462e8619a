"""What an evaluation or an experiment says of one candidate, in terms that every rung shares."""

from dataclasses import dataclass
from typing import Literal

from analysis.models import Evaluation, Rung, Tool
from analysis.offline.html import OUTCOMES, effects_of
from analysis.presentation.effects import Status
from analysis.refresh import refresh_of
from assignment.models import Experiment, Kind
from assignment.models import Status as Stage

Source = Evaluation | Experiment
# "level": it finished and found no difference. "void": its result cannot be used. "open": there is none yet.
Call = Literal["better", "worse", "level", "void", "open"]

CALLS: dict[str, Call] = {
    **dict.fromkeys(("better", "ship"), "better"),
    **dict.fromkeys(("worse", "stop"), "worse"),
    **dict.fromkeys(("unclear", "no_gain"), "level"),
    **dict.fromkeys(("unsupported", "invalid"), "void"),
    "keep_running": "open",
}
UNCHOSEN = Status("Choose one", "warn")
TOOLS = {Tool.JUDGED: Rung.JUDGED, Tool.RANKINGS: Rung.LOGS, Tool.CHOICES: Rung.LOGS}


@dataclass(frozen=True)
class Reading:
    source: Source
    candidate: str
    call: Call
    status: Status
    reason: str
    control: str = ""
    # The deciding measure's name, change and interval.
    figure: tuple[str, str, str] | None = None


def rung_of(source: Source) -> Rung | None:
    """A click model, a holdout and an A/A run compare no candidate, so they stand on none."""
    if isinstance(source, Evaluation):
        return TOOLS.get(Tool(source.tool))
    return None if source.is_aa else {Kind.AB: Rung.TEST, Kind.INTERLEAVING: Rung.INTERLEAVING}.get(Kind(source.kind))


def candidates(source: Source) -> list[str]:
    if isinstance(source, Experiment):
        return source.variant_keys[1:]
    return list(brief.verdicts) if (brief := source.brief()) else []


def read(source: Source, candidate: str) -> Reading:
    names = candidates(source)
    if len(names) == 1:
        candidate = names[0]
    elif names and candidate not in names:
        return Reading(source, "", "open", UNCHOSEN, "Attach the candidate that is this change.")
    return _evaluation(source, candidate) if isinstance(source, Evaluation) else _experiment(source, candidate)


def _evaluation(source: Evaluation, candidate: str) -> Reading:
    brief = source.brief()
    if cause := source.problem or source.error:
        return Reading(source, candidate, "void", Status("Failed", "bad"), cause)
    if brief is None:
        return Reading(source, candidate, "open", Status("Working", "muted"), "The result is being worked out.")
    found = brief.verdicts[candidate]
    call = CALLS[found.outcome]
    own = [each for each in effects_of(brief) if (each.row.variant, each.row.role) == (candidate, "primary")]
    figure = (own[0].metric.label, own[0].delta, own[0].interval) if own and call != "void" else None
    return Reading(source, candidate, call, OUTCOMES[found.outcome], found.reason, brief.control or "", figure)


def _experiment(source: Experiment, candidate: str) -> Reading:
    control = source.variant_keys[0]
    if source.is_draft:
        return Reading(source, candidate, "open", Status("Draft", "muted"), "It has not started.", control)
    headline = refresh_of(source).headline()
    found = next((each for each in headline.outcomes if each.variant == candidate), None) if headline else None
    stopped = source.status == Stage.STOPPED
    if found is None:
        return Reading(source, candidate, "open", Status("No result", "muted"), "There is no result for it.", control)
    if stopped and found.verdict == "keep_running":
        return Reading(source, candidate, "void", Status("Stopped early", "muted"), found.reason, control)
    own = [each for each in found.deltas if source.is_interleaving or each.metric == source.design["primary_metric"]]
    figure = (own[0].label, own[0].text, own[0].interval) if own else None
    return Reading(source, candidate, CALLS[found.verdict], found.status, found.reason, control, figure)
