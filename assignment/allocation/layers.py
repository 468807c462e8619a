"""Layers: experiments in one layer hold different buckets of the layer's own hash, so they share no user."""

from typing import Annotated, Any

from django.db import transaction
from django.db.models import ProtectedError
from pydantic import StringConstraints

from accounts import audit
from accounts.audit import Actor
from assignment.allocation import buckets
from assignment.models import Experiment, Layer
from assignment.schema import Key, Storable, Strict, parse
from assignment.writes import Conflict, take_turn, unique_key
from tiebreak_sdk import BUCKETS


class LayerDefinition(Strict):
    key: Key
    description: Annotated[str, StringConstraints(max_length=1000), Storable] = ""


@transaction.atomic
def create_layer(definition: dict[str, Any], actor: Actor) -> Layer:
    valid = parse(LayerDefinition, definition).model_dump()
    with unique_key("layer"):
        layer = Layer.objects.create(**valid)
    audit.record(actor, "layer.create", layer.key, valid | {"seed": layer.seed})
    return layer


@transaction.atomic
def delete_layer(layer: Layer, actor: Actor) -> None:
    take_turn()
    try:
        layer.delete()
    except ProtectedError:
        raise Conflict(f"Only a layer with no experiments can be deleted, and {layer.key} has some.") from None
    audit.record(actor, "layer.delete", layer.key, {"key": layer.key, "seed": layer.seed})


def free_buckets(layer: Layer) -> list[int]:
    """Those never used come first, then those used longest ago: an earlier experiment may have left its mark."""
    held = {bucket for holder in layer.holders() for bucket in buckets.members(holder.layer_ranges)}
    released = buckets.members(layer.released)
    unused = sorted(set(range(BUCKETS)).difference(released))
    return [bucket for bucket in unused + released if bucket not in held]


def claim(experiment: Experiment, traffic: float) -> list[buckets.Range]:
    """The layer's buckets that the experiment holds at this traffic. Call it inside the write that stores them."""
    if experiment.layer_id is None:
        return []
    take_turn()
    layer = Layer.objects.get(pk=experiment.layer_id)
    held, wanted = buckets.members(experiment.layer_ranges), buckets.for_traffic(traffic)
    available = held + free_buckets(layer)
    if wanted > len(available):
        raise Conflict(
            f"The layer {layer.key} has room for {buckets.percent(len(available))} of the traffic, and "
            f"{experiment.key} asks for {traffic:g}%. Ask for less, or stop another experiment in the layer."
        )
    if freed := held[wanted:]:
        earlier = set(freed)
        layer.released = buckets.runs([old for old in buckets.members(layer.released) if old not in earlier] + freed)
        layer.save(update_fields=["released"])
    return buckets.runs(available[:wanted])
