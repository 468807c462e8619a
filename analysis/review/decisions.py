"""Recording a decision, and carrying it out."""

from collections.abc import Mapping
from datetime import datetime
from typing import Literal

import msgspec
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.utils import timezone

from accounts import audit
from accounts.audit import Actor
from analysis import result
from analysis.models import Decision, Snapshot
from analysis.review.headline import most_urgent
from analysis.review.shapes import Choice, Decided
from assignment.allocation.services import roll_out
from assignment.models import Experiment, Status
from assignment.services import stop_experiment
from assignment.writes import Conflict

Action = Literal["stop", "roll_out"]
Verdicts = Mapping[str, result.Decision]
LONGEST_TEXT = 2000


@transaction.atomic
def record(
    experiment: Experiment,
    actor: Actor,
    *,
    choice: str,
    snapshot: Snapshot | None,
    variant: str = "",
    why: str = "",
    takeaway: str = "",
    replaces: int = 0,
    action: Action | None = None,
    at: datetime | None = None,
) -> Decision:
    """`snapshot` is the one that the actor saw, and `replaces` the number of the last decision that they saw."""
    _require_turn(experiment, replaces)
    verdicts = verdicts_of(snapshot)
    decision = Decision(
        experiment=experiment,
        number=replaces + 1,
        snapshot=snapshot,
        who=audit.actor_name(actor),
        created_at=at or timezone.now(),
        choice=choice,
        variant=variant,
        why=why.strip(),
        takeaway=takeaway.strip(),
        phase=snapshot.phase if snapshot else experiment.course.phase,
        verdict=verdicts.get(variant) or (most_urgent(verdicts.values()) if verdicts else ""),
        against_verdict=goes_against(experiment, choice, variant, verdicts),
    )
    if problems := _problems(decision, action):
        raise ValidationError(problems)
    try:
        decision.save()
    except IntegrityError:
        raise Conflict(f"Someone else has just decided on {experiment.key}. Read their decision first.") from None
    audit.record(actor, "experiment.decide", experiment.key, msgspec.to_builtins(describe(decision)))
    if action == "roll_out":
        roll_out(experiment, variant, actor)
    elif action == "stop":
        stop_experiment(experiment, actor, at)
    return decision


def verdicts_of(snapshot: Snapshot | None) -> Verdicts:
    return {variant: verdict.decision for variant, verdict in snapshot.result().verdicts.items()} if snapshot else {}


def goes_against(experiment: Experiment, choice: str, variant: str, verdicts: Verdicts) -> bool:
    if choice == Choice.SHIP:
        return verdicts.get(variant) != "ship"
    if choice == Choice.KEEP_RUNNING:
        return most_urgent(verdicts.values()) != "keep_running"
    unfinished = "keep_running" in verdicts.values() and experiment.status == Status.RUNNING
    return unfinished or "ship" in verdicts.values()


def challengers(experiment: Experiment) -> list[str]:
    return list(experiment.split())[1:]


def describe(decision: Decision) -> Decided:
    same = {
        name: getattr(decision, name) for name in Decided.__struct_fields__ if name not in ("words", "at", "snapshot")
    }
    return Decided(**same, words=str(decision), at=decision.created_at, snapshot=decision.snapshot_id)


def _require_turn(experiment: Experiment, replaces: int) -> None:
    if experiment.is_draft:
        raise Conflict("A draft has nothing to decide on. Start the experiment first.")
    last = experiment.decisions.first()
    if last and last.number != replaces:
        raise Conflict(f"{last.who} has decided “{last}” (decision {last.number}). Read it before you replace it.")
    if replaces and not last:
        raise ValidationError({"replaces": "There is no decision to replace."})


def _problems(decision: Decision, action: Action | None) -> dict[str, str]:
    experiment, choice, snapshot = decision.experiment, decision.choice, decision.snapshot
    ships, waits, variants = choice == Choice.SHIP, choice == Choice.KEEP_RUNNING, challengers(experiment)
    rules = [
        ("choice", choice not in Choice.values, f"Choose one of {', '.join(Choice.values)}."),
        ("choice", waits and experiment.status != Status.RUNNING, "It has stopped, so it cannot keep running."),
        ("variant", ships and decision.variant not in variants, f"Choose one of {', '.join(variants)}."),
        ("variant", not ships and decision.variant, "Only a decision to ship names a variant."),
        ("snapshot", snapshot and snapshot.experiment_id != experiment.pk, "This is another experiment's snapshot."),
        ("why", decision.against_verdict and not decision.why, "This goes against the verdict, so say why."),
        ("action", action == "roll_out" and not ships, "Only a decision to ship can roll out."),
        ("action", action == "stop" and waits, "It cannot both stop and keep running."),
        *(
            (name, len(text) > LONGEST_TEXT or "\0" in text, f"Write plain text of up to {LONGEST_TEXT:,} characters.")
            for name, text in (("why", decision.why), ("takeaway", decision.takeaway))
        ),
    ]
    return {field: message for field, broken, message in rules if broken}
