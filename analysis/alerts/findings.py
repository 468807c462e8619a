"""What a new snapshot is worth an alert for, and the pause on harm."""

from datetime import timedelta
from functools import partial
from typing import Any

from accounts import audit
from analysis.alerts import outbox
from analysis.models import Adoption, Snapshot
from analysis.models.alerts import Alert
from analysis.result import Result, Verdict
from assignment.allocation.services import pause
from assignment.models import Experiment
from assignment.writes import take_turn

# A stop is followed by a last verdict, which is still news.
NEWS_AFTER_STOP = timedelta(days=1)
# What the first results of an old experiment show happened long before anyone could be told.
OLD = timedelta(days=30)
FIRST_RESULTS = timedelta(hours=1)
PAUSED = "It paused itself, so everyone gets the default. Once resumed, it will not pause itself again."


def on_snapshot(snapshot: Snapshot, **_: Any) -> None:
    # The analysis may have taken minutes, in which the experiment may have changed.
    experiment, result = Experiment.objects.get(pk=snapshot.experiment_id), snapshot.result()
    if snapshot.phase != experiment.course.phase or _is_over(experiment, snapshot):
        return
    put = partial(
        outbox.put, experiment=experiment, path=experiment.get_absolute_url(), quiet=_is_backlog(experiment, snapshot)
    )
    phase = f"{experiment.pk}:{snapshot.phase}"
    if mismatch := [check.message for check in result.health if check.check == "sample_ratio" and not check.passed]:
        put(Alert.Kind.MISMATCH, phase, title=f"Sample-ratio mismatch in {experiment.key}", body=mismatch[0])
    if harm := _new_harm(experiment, snapshot, result):
        put(Alert.Kind.HARM, str(snapshot.pk), **harm)
    if _is_ready(result) and not experiment.is_aa and not _is_decided(experiment, snapshot):
        put(Alert.Kind.READY, phase, title=f"{experiment.key} is ready to decide", body=_told(result.verdicts))


def _is_over(experiment: Experiment, snapshot: Snapshot) -> bool:
    stop = experiment.stopped_at
    return experiment.is_draft or bool(stop and stop < max(experiment.created_at, snapshot.cutoff - NEWS_AFTER_STOP))


def _is_backlog(experiment: Experiment, snapshot: Snapshot) -> bool:
    if snapshot.cutoff > experiment.created_at + FIRST_RESULTS:
        return False
    is_old = bool(experiment.started_at and experiment.started_at < experiment.created_at - OLD)
    return is_old or Adoption.objects.filter(experiment=experiment).exists()


def _new_harm(experiment: Experiment, snapshot: Snapshot, result: Result) -> dict[str, Any] | None:
    harmful = {variant: verdict for variant, verdict in result.verdicts.items() if verdict.decision == "stop"}
    if not harmful:
        return None
    earlier = list(experiment.alerts.filter(kind=Alert.Kind.HARM).values_list("facts", flat=True))
    known = {variant for facts in earlier if facts["phase"] == snapshot.phase for variant in facts["variants"]}
    paused = not any(facts["paused"] for facts in earlier) and _pause(experiment, snapshot, _told(harmful))
    if not paused and known >= harmful.keys():
        return None
    trouble = "A ranker is losing" if experiment.is_interleaving else "Harm"
    return {
        "title": f"{trouble} in {experiment.key}{', which is now paused' if paused else ''}",
        "body": f"{_told(harmful)}\n{PAUSED}" if paused else _told(harmful),
        "facts": {"phase": snapshot.phase, "variants": list(harmful), "paused": paused},
    } | ({"quiet": False} if paused else {})


def _pause(experiment: Experiment, snapshot: Snapshot, reason: str) -> bool:
    if not experiment.pause_on_harm:
        return False
    # With other writers held off, the pause cannot meet a conflict that would lose the snapshot.
    take_turn()
    experiment.refresh_from_db()
    if not experiment.pause_on_harm or experiment.state != "running" or experiment.course.phase != snapshot.phase:
        return False
    pause(experiment, None)
    audit.record(None, "alert.pause_on_harm", experiment.key, {"snapshot": snapshot.pk, "reason": reason})
    return True


def _is_ready(result: Result) -> bool:
    """Where every variant is harmful, the alert of harm has said all there is."""
    decisions = {verdict.decision for verdict in result.verdicts.values()}
    return "ship" in decisions or decisions - {"stop"} == {"no_gain"}


def _is_decided(experiment: Experiment, snapshot: Snapshot) -> bool:
    closed = experiment.decisions.filter(phase=snapshot.phase).exclude(choice="keep_running")
    return bool(experiment.winner) or closed.exists()


def _told(verdicts: dict[str, Verdict]) -> str:
    return "\n".join(
        f"{variant}: {verdict.decision.replace('_', ' ')}. {verdict.reason}" for variant, verdict in verdicts.items()
    )
