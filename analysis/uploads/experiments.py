"""Defining the experiments that were found in files."""

from collections.abc import Collection
from typing import Any

from django.db.models import QuerySet

from accounts.audit import Actor
from analysis.models import Adoption
from assignment.models import Experiment, Status
from assignment.services import create_experiment, update_experiment
from assignment.writes import write
from ingest.models import Import


def defined(keys: Collection[str]) -> QuerySet[Experiment]:
    """One that came from an import that was undone does not count: its control or dates may have been the mistake."""
    return Experiment.objects.filter(key__in=keys).exclude(adoption__record__status=Import.Status.UNDONE)


def adopt(definition: dict[str, Any], record: Import, actor: Actor) -> None:
    if defined([definition["key"]]).exists():
        return
    if experiment := Experiment.objects.filter(key=definition["key"]).first():
        write(experiment, "reopen", actor, status=Status.DRAFT, started_at=None, stopped_at=None, frozen_plan="")
        update_experiment(experiment, definition, actor)
    else:
        experiment = create_experiment(definition, actor)
    ended = experiment.stopped_at is not None
    Adoption.objects.update_or_create(experiment=experiment, defaults={"record": record, "one_look": ended})
