"""The steps that steer a started experiment. Traffic, weights and targeting change through `update_experiment`."""

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from accounts.audit import Actor
from assignment.models import Experiment, Status
from assignment.services import stop_experiment, update_experiment
from assignment.writes import Conflict, require, write


@transaction.atomic
def pause(experiment: Experiment, actor: Actor) -> Experiment:
    """Everyone gets the default, and the experiment keeps its buckets."""
    _require_steerable(experiment)
    require(experiment, ["running"], "Only a running experiment can be paused")
    return write(experiment, "pause", actor, course=experiment.course.paused(timezone.now()))


@transaction.atomic
def resume(experiment: Experiment, actor: Actor) -> Experiment:
    require(experiment, ["paused"], "Only a paused experiment can be resumed")
    return write(experiment, "resume", actor, course=experiment.course.resumed(timezone.now()))


def drop_variant(experiment: Experiment, variant: str, actor: Actor) -> Experiment:
    _require_steerable(experiment)
    require(experiment, ["running", "paused"], "Only a running experiment can drop a variant")
    _require_variant(experiment, variant)
    variants = [each | {"weight": 0} if each["key"] == variant else each for each in experiment.design["variants"]]
    return update_experiment(experiment, {"variants": variants}, actor)


@transaction.atomic
def roll_out(experiment: Experiment, variant: str, actor: Actor) -> Experiment:
    """Stops the experiment, and gives this variant to everyone who is targeted and not held out."""
    _require_steerable(experiment)
    if experiment.is_interleaving:
        raise Conflict("Interleaving shows a preference, not its effect. Roll out from the A/B test of the winner.")
    require(experiment, ["running", "paused", "stopped"], "Only a running or stopped experiment can be rolled out")
    _require_variant(experiment, variant)
    if experiment.status == Status.RUNNING:
        stop_experiment(experiment, actor)
    return write(experiment, "roll_out", actor, winner=variant)


@transaction.atomic
def roll_back(experiment: Experiment, actor: Actor) -> Experiment:
    """Everyone gets the default again. The experiment stays stopped."""
    require(experiment, ["rolled_out"], "Only a rollout can be rolled back")
    return write(experiment, "roll_back", actor, winner="")


def set_override(experiment: Experiment, user_id: str, variant: str, actor: Actor) -> Experiment:
    if not user_id.strip():
        raise ValidationError({"user_id": "An override needs a user id."})
    return update_experiment(experiment, {"overrides": experiment.design["overrides"] | {user_id: variant}}, actor)


def add_override(experiment: Experiment, user_id: str, variant: str, actor: Actor) -> Experiment:
    """Never replaces one, which someone else may have added a moment ago."""
    if (held := experiment.design["overrides"].get(user_id.strip(), variant)) != variant:
        raise Conflict(f"{user_id} already has an override, for {held}. To give them {variant}, remove that first.")
    return set_override(experiment, user_id, variant, actor)


def remove_override(experiment: Experiment, user_id: str, actor: Actor) -> Experiment:
    kept = {user: variant for user, variant in experiment.design["overrides"].items() if user != user_id}
    return update_experiment(experiment, {"overrides": kept}, actor)


def _require_steerable(experiment: Experiment) -> None:
    if experiment.is_holdout:
        raise Conflict(f"{experiment.key} is a holdout, which can only be started and stopped.")
    if experiment.assigned_elsewhere:
        raise Conflict(f"{experiment.key} is assigned elsewhere, so Tiebreak cannot change what its users get.")


def _require_variant(experiment: Experiment, variant: str) -> None:
    if variant not in experiment.split():
        raise ValidationError({"variant": f"Choose one of {', '.join(experiment.split())}."})
