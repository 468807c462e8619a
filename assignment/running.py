"""The running experiments, held in memory so that an assignment needs no query."""

from datetime import UTC, datetime
from typing import Any

from django.db.models import Q

from assignment.models import Experiment, Kind, Revision, Status


def document() -> dict[str, Any]:
    """The definitions in the form that the SDK evaluates."""
    # Read first: a change that lands in between is then announced again, with its own time.
    updated_at = Revision.objects.values_list("at", flat=True).first() or datetime.fromtimestamp(0, UTC)
    # An interleaving experiment stays after its stop, to tell the code that still calls it which list to show.
    wanted = ~Q(status=Status.STOPPED) | ~Q(winner="") | Q(kind=Kind.INTERLEAVING)
    live = Experiment.objects.filter(wanted).select_related("layer")
    served = [experiment for experiment in live.defer("frozen_plan").order_by("key") if _is_served(experiment)]
    holdout = next((experiment for experiment in served if experiment.is_holdout), None)
    runs = {each.follows_id: each.key for each in served if each.is_aa and each.status == Status.RUNNING}
    return {
        "updated_at": updated_at.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        "holdout": _holdout(holdout) if holdout else None,
        "experiments": [entry(experiment, holdout) for experiment in served if experiment.kind == Kind.AB],
        "interleavings": [_interleaving(each, holdout, runs.get(each.pk)) for each in served if each.is_interleaving],
    }


def _is_served(experiment: Experiment) -> bool:
    if experiment.is_draft and not experiment.is_interleaving:
        return bool(experiment.design["overrides"])
    return not experiment.assigned_elsewhere


def _interleaving(experiment: Experiment, holdout: Experiment | None, aa_run: str | None) -> dict[str, Any]:
    ended: dict[str, Any] = {"overrides": {}, "targeting": None} if experiment.status == Status.STOPPED else {}
    return entry(experiment, holdout) | ended | {"interleaving": experiment.design["interleaving"] | {"aa_run": aa_run}}


def _holdout(holdout: Experiment) -> dict[str, Any]:
    return {"key": holdout.key, "seed": holdout.seed, "range": holdout.ranges[0], "variants": holdout.variant_keys}


def entry(experiment: Experiment, holdout: Experiment | None) -> dict[str, Any]:
    design, layer = experiment.design, None if experiment.winner else experiment.layer
    return {
        "key": experiment.key,
        "seed": experiment.seed,
        # Paused, a draft gives its overrides their variants and nobody else any.
        "state": "paused" if experiment.is_draft else experiment.state,
        "variants": [
            {"key": variant["key"], "params": variant["params"], "range": buckets}
            for variant, buckets in zip(design["variants"], experiment.ranges, strict=True)
        ],
        "layer": {"key": layer.key, "seed": layer.seed, "ranges": sorted(experiment.layer_ranges)} if layer else None,
        "targeting": design["targeting"],
        "overrides": design["overrides"],
        "winner": experiment.winner or None,
        "holdout": holdout is not None and experiment.holdout_id == holdout.pk,
    }
