"""Experiments that are made from another: a clone, an A/A run, and the A/B test of an interleaving winner."""

from itertools import count
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction

from accounts.audit import Actor
from assignment.models import Experiment, Kind, Status
from assignment.services import create_experiment, start_experiment
from assignment.writes import Conflict, take_turn

# The percentage of a running experiment's users that its A/A run borrows.
BORROWED = 10


def cloned_definition(experiment: Experiment) -> dict[str, Any]:
    """Its plan under a free key. Overrides stay behind, since they would act at once, even in a draft."""
    own = ("owner", "overrides", "started_at", "stopped_at")
    kept = {name: value for name, value in experiment.definition().items() if name not in own}
    return kept | {"key": free_key(experiment.key, "copy")}


@transaction.atomic
def clone_experiment(experiment: Experiment, changes: dict[str, Any], actor: Actor) -> Experiment:
    """A draft with a seed of its own, so its users are divided afresh."""
    take_turn()
    return create_experiment(cloned_definition(experiment) | changes, actor)


@transaction.atomic
def start_aa_run(experiment: Experiment, actor: Actor) -> Experiment:
    """Starts interleaving the incumbent with itself, unless such a run is going on."""
    _require_comparison(experiment)
    if experiment.assigned_elsewhere:
        raise Conflict(f"{experiment.key} is interleaved elsewhere, so an A/A run has to be set up there too.")
    take_turn()
    if running := experiment.aa_run():
        return running
    incumbent = experiment.variant_keys[0]
    borrowed = {"layer": None, "traffic": BORROWED} if experiment.status == Status.RUNNING else {}
    definition = _inherited(experiment, "aa") | {
        "kind": Kind.INTERLEAVING.value,
        "hypothesis": f"Both rankers are {incumbent}, so neither should be preferred.",
        "variants": [{"key": incumbent}, {"key": f"{incumbent[:94]}-copy"}],
        "interleaving": experiment.design["interleaving"] | {"method": "team_draft", "aa": True},
    }
    return start_experiment(create_experiment(definition | borrowed, actor, follows=experiment), actor)


@transaction.atomic
def draft_follow_up(experiment: Experiment, winner: str, actor: Actor) -> Experiment:
    """Drafts the A/B test of this ranker against the incumbent, unless there is one that has not stopped."""
    _require_comparison(experiment)
    incumbent, *challengers = experiment.variant_keys
    if winner not in challengers:
        raise ValidationError({"winner": f"Choose a ranker to test against {incumbent}: {', '.join(challengers)}."})
    take_turn()
    for earlier in experiment.sequels.filter(kind=Kind.AB).exclude(status=Status.STOPPED):
        if earlier.variant_keys == [incumbent, winner]:
            return earlier
    definition = _inherited(experiment, "ab") | {
        "hypothesis": experiment.hypothesis or f"{winner} serves users better than {incumbent}.",
        "variants": [
            ranker | {"weight": 50} for ranker in experiment.design["variants"] if ranker["key"] in (incumbent, winner)
        ],
        "trigger": {"kind": "rankings"},
    }
    return create_experiment(definition, actor, follows=experiment)


def _require_comparison(experiment: Experiment) -> None:
    if not experiment.is_interleaving or experiment.is_aa:
        raise Conflict(f"{experiment.key} does not interleave different rankers.")


def _inherited(experiment: Experiment, suffix: str) -> dict[str, Any]:
    definition, names = experiment.definition(), ("tags", "traffic", "layer", "targeting", "thresholds")
    return {"key": free_key(experiment.key, suffix)} | {name: definition[name] for name in names}


def free_key(name: str, suffix: str) -> str:
    stem = f"{name[:90]}-{suffix}"
    keys = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(key for key in keys if not Experiment.objects.filter(key=key).exists())
