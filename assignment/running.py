"""The running experiments, held in memory so that an assignment needs no query."""

from typing import Any

from accounts.cache import Live
from assignment.models import Experiment, Status
from tiebreak_sdk import Definitions


def document() -> dict[str, Any]:
    """The definitions in the form that the SDK evaluates."""
    running = Experiment.objects.filter(status=Status.RUNNING).only("key", "seed", "design", "ranges").order_by("key")
    return {"experiments": [_entry(experiment) for experiment in running if not experiment.assigned_elsewhere]}


def _entry(experiment: Experiment) -> dict[str, Any]:
    variants = [
        {"key": variant["key"], "params": variant["params"], "range": buckets}
        for variant, buckets in zip(experiment.design["variants"], experiment.ranges, strict=True)
    ]
    return {"key": experiment.key, "seed": experiment.seed, "variants": variants}


definitions = Live(lambda: Definitions(document()))
