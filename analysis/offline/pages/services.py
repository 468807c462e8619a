"""An evaluation's life, from the request to its removal."""

import shutil
from functools import partial

from django.db import transaction

from accounts import audit
from accounts.audit import Actor
from analysis import jobs
from analysis.models import Evaluation
from analysis.uploads.services import clear_folders

TASK = "analysis.tasks.run_evaluation"


@transaction.atomic
def create(evaluation: Evaluation, actor: Actor) -> None:
    """Save one whose files have arrived, and make it due."""
    evaluation.author = audit.actor_name(actor)
    evaluation.save()
    _record(evaluation, "run", actor)
    jobs.ask(evaluation)


@transaction.atomic
def start(evaluation: Evaluation, actor: Actor) -> None:
    create(evaluation, actor)
    jobs.wake(TASK, evaluation)


@transaction.atomic
def delete(evaluation: Evaluation, actor: Actor) -> None:
    _record(evaluation, "delete", actor)
    evaluation.delete()
    transaction.on_commit(partial(remove_files, evaluation))


def remove_files(evaluation: Evaluation) -> None:
    shutil.rmtree(evaluation.folder, ignore_errors=True)


def clear_away() -> None:
    jobs_by_key = Evaluation.objects.values_list("key", "asked", "done")
    clear_folders(Evaluation.root(), lambda: {str(key): asked == done for key, asked, done in jobs_by_key})


def _record(evaluation: Evaluation, action: str, actor: Actor) -> None:
    snapshot = {"tool": str(evaluation.tool), "files": ", ".join(evaluation.names), **evaluation.options}
    audit.record(actor, f"evaluation.{action}", f"Evaluation {evaluation.pk}", snapshot)
