"""Buckets, arranged for assignment/allocation/bar.html."""

import json
from typing import Any, NamedTuple

from assignment import conditions
from assignment.allocation import buckets, layers
from assignment.models import Experiment, Layer

TONES = 6
# A narrower block has no room for its number on a phone.
_LEAST_LABELLED = 500


class Part(NamedTuple):
    name: str
    ranges: list[buckets.Range]
    # Its number in the legend. Buckets that nobody holds have none.
    number: int | None = None
    note: str = ""

    @property
    def tone(self) -> str:
        return "used" if self.number is None else str(self.number % TONES)

    @property
    def share(self) -> str:
        return buckets.percent(buckets.size(self.ranges))

    @property
    def spelled(self) -> str:
        return buckets.spell(sorted(self.ranges))

    @property
    def blocks(self) -> list[dict[str, Any]]:
        return [
            {
                "x": buckets.percent(start),
                "width": buckets.percent(end - start),
                "middle": buckets.percent((start + end) // 2),
                "label": self.number if end - start >= _LEAST_LABELLED else None,
            }
            for start, end in self.ranges
            if start < end
        ]


def layer_picture(layer: Layer) -> dict[str, Any]:
    held = [
        Part(holder.key, holder.layer_ranges, number, "Paused" if holder.state == "paused" else "")
        for number, holder in enumerate(layer.holders(), 1)
    ]
    free, released = set(layers.free_buckets(layer)), set(buckets.members(layer.released))
    used = Part("Free, used before", buckets.runs(sorted(free & released)))
    return {
        "layer": layer,
        "held": held,
        "used": used,
        "unused": Part("Free, never used", buckets.runs(sorted(free - released))),
        "parts": [*held, used],
        "free": buckets.percent(len(free)),
    }


def allocation_summary(experiment: Experiment) -> dict[str, Any]:
    split, course, design = experiment.split(), experiment.course, experiment.design
    ranges = [[span] for span in experiment.ranges] or [[]] * len(design["variants"])
    parts = [Part(key, ranges[index], index + 1) for index, key in enumerate(experiment.variant_keys)]
    return {
        "parts": parts,
        "variants": [
            {
                "part": part,
                "share": f"{100 * split[part.name] / sum(split.values()):.4g}%" if part.name in split else None,
                "params": json.dumps(variant["params"], ensure_ascii=False) if variant["params"] else "",
            }
            for part, variant in zip(parts, design["variants"], strict=True)
        ],
        "live": list(split),
        "traffic": f"{design['traffic']:g}%",
        "reach": _reach(experiment),
        "held": buckets.spell(sorted(experiment.layer_ranges)),
        "targeting": conditions.parse(design["targeting"] or {}),
        "overrides": sorted(design["overrides"].items()),
        "course": course,
    }


def _reach(experiment: Experiment) -> str | None:
    """The share of all users who get a variant, when dropped arms make it less than the traffic."""
    dropped = experiment.course.dropped
    gap = buckets.size(
        slot for key, slot in zip(experiment.variant_keys, experiment.slots, strict=False) if key in dropped
    )
    return f"{experiment.design['traffic'] * (1 - buckets.as_traffic(gap) / 100):.3g}%" if gap else None
