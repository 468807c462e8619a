"""What an edit does to a running experiment: a ramp, a dropped arm or a new phase."""

from typing import Any, NamedTuple

from django.core.exceptions import ValidationError
from django.utils import timezone

from assignment.allocation import buckets, layers, targeting
from assignment.definition import MIN_VARIANTS, NO_BUCKETS, Definition
from assignment.models import Experiment
from assignment.schema import Problems, refuse

FIELDS = ("traffic", "variants", "targeting")
_SAME_VARIANTS = "After the start, only a variant's weight can change. List every variant; a weight of 0 drops one."


class Change(NamedTuple):
    # For the audit trail.
    action: str
    columns: dict[str, Any]


def read_weights(experiment: Experiment, given: Any) -> tuple[Any, list[str]]:
    """The variants with the weights that are given, and the keys of those that a weight of 0 drops."""
    if not (isinstance(given, list) and all(isinstance(variant, dict) for variant in given)):
        return given, []
    sent = {str(variant.get("key")): variant for variant in given}
    if len(sent) < len(given) or not set(experiment.split()) <= set(sent) <= set(experiment.variant_keys):
        raise ValidationError({"variants": _SAME_VARIANTS})
    zero = [key for key, variant in sent.items() if variant.get("weight") in (0, "0")]
    merged = [
        old | sent.get(old["key"], {}) | ({"weight": old["weight"]} if old["key"] in zero else {})
        for old in experiment.design["variants"]
    ]
    return merged, [key for key in zero if key in experiment.split()]


def reallocate(experiment: Experiment, before: Definition, after: Definition, dropping: list[str]) -> Change:
    course = experiment.course.dropping(dropping)
    refuse(_variant_problems(before, after, course.dropped))
    # Until the weights change, the slots stay, and with them the gap that a dropped arm leaves.
    kept = [(start, end) for start, end in experiment.slots]
    slots = kept if before.variants == after.variants else _slots(after, course.dropped)
    reweighted = slots != kept
    ranges = [
        (0, 0) if variant.key in course.dropped else buckets.fill(slot, after.own_traffic, old[0])
        for variant, slot, old in zip(after.variants, slots, experiment.ranges, strict=True)
    ]
    refuse(_starved(after, ranges, course.dropped))
    action = "drop" if dropping else "update"
    if reweighted or after.traffic < before.traffic or not targeting.alike(before.targeting, after.targeting):
        action, course = "phase", course.next_phase(timezone.now())
    elif after.traffic > before.traffic:
        action, course = "ramp", course.ramped(timezone.now(), experiment.split())
    held = layers.claim(experiment, after.traffic)
    return Change(action, {"slots": slots, "ranges": ranges, "layer_ranges": held, "course": course})


def _slots(definition: Definition, dropped: tuple[str, ...]) -> list[buckets.Range]:
    return buckets.slots([0 if variant.key in dropped else variant.weight for variant in definition.variants])


def _variant_problems(before: Definition, after: Definition, dropped: tuple[str, ...]) -> Problems:
    if before.variants[0].key in dropped:
        yield "variants.0.weight", "The control cannot be dropped: every other variant is compared with it."
    elif len(before.variants) - len(dropped) < MIN_VARIANTS:
        yield "variants", "Two variants must remain. Stop or pause the experiment instead."
    for index, (old, new) in enumerate(zip(before.variants, after.variants, strict=True)):
        if old.params != new.params:
            yield f"variants.{index}.params", "Parameters are frozen at the start. Other ones are a new experiment."
        if old.key in dropped and old.weight != new.weight:
            yield f"variants.{index}.weight", "This variant was dropped, and cannot come back."


def _starved(after: Definition, ranges: list[buckets.Range], dropped: tuple[str, ...]) -> Problems:
    for index, (variant, (start, end)) in enumerate(zip(after.variants, ranges, strict=True)):
        if start == end and variant.key not in dropped:
            yield f"variants.{index}.weight", NO_BUCKETS
