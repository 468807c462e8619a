"""Every write to a change and its rungs."""

from typing import Any

from django.db import transaction
from django.utils.text import slugify

from accounts import audit
from accounts.audit import Actor
from analysis.ladder.climb import Climb
from analysis.ladder.readings import Source, candidates, rung_of
from analysis.models import Evaluation, RankingChange, Rung
from assignment import sequels
from assignment.forms import NEW, NEW_INTERLEAVING
from assignment.models import Experiment
from assignment.services import create_experiment
from assignment.writes import take_turn
from ingest.errors import InputError


@transaction.atomic
def save(change: RankingChange, actor: Actor) -> RankingChange:
    action = "edit" if change.pk else "create"
    change.author = change.author or audit.actor_name(actor)
    change.save()
    _record(change, action, actor, description=change.description)
    return change


@transaction.atomic
def drop(change: RankingChange, why: str, actor: Actor) -> None:
    """With no reason, it is taken up again."""
    change.dropped = why
    change.save(update_fields=["dropped"])
    _record(change, "drop" if why else "reopen", actor, why=why)


@transaction.atomic
def delete(change: RankingChange, actor: Actor) -> None:
    _record(change, "delete", actor)
    change.delete()


@transaction.atomic
def attach(change: RankingChange, source: Source, actor: Actor, candidate: str = "") -> None:
    """It takes the place of whatever stood on its rung."""
    if (rung := rung_of(source)) is None:
        raise InputError(f"{source} compares no candidate, so it stands on no rung.")
    if candidate and candidate not in candidates(source):
        raise InputError(f"{source} has no candidate named {candidate}.")
    field = "evaluation" if isinstance(source, Evaluation) else "experiment"
    change.steps.update_or_create(rung=rung, defaults={field: source, "candidate": candidate})
    _record(change, "attach", actor, rung=rung.value, source=str(source), candidate=candidate)


@transaction.atomic
def detach(change: RankingChange, rung: str, actor: Actor) -> None:
    if change.steps.filter(rung=rung).delete()[0]:
        _record(change, "detach", actor, rung=rung)


@transaction.atomic
def draft(change: RankingChange, rung: str, actor: Actor) -> Experiment:
    """The experiment for a rung. A second click finds the draft that the first made."""
    take_turn()
    readings = Climb(change).readings
    if (own := readings.get(rung)) and isinstance(own.source, Experiment) and own.source.is_draft:
        return own.source
    mixed = readings.get(Rung.INTERLEAVING)
    if rung == Rung.TEST and mixed and mixed.candidate and isinstance(mixed.source, Experiment):
        experiment = sequels.draft_follow_up(mixed.source, mixed.candidate, actor)
    else:
        experiment = create_experiment(_definition(change, rung), actor)
    attach(change, experiment, actor)
    return experiment


def _definition(change: RankingChange, rung: str) -> dict[str, Any]:
    key = sequels.free_key(slugify(change.name)[:60].strip("-_") or "change", "ab" if rung == Rung.TEST else rung)
    design = NEW | {"trigger": {"kind": "rankings"}} if rung == Rung.TEST else NEW_INTERLEAVING
    return design | {"key": key, "hypothesis": change.description}


def _record(change: RankingChange, action: str, actor: Actor, **details: str) -> None:
    audit.record(actor, f"ladder.{action}", change.name, details)
