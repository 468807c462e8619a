"""The definitions as a payload that GrowthBook's SDKs evaluate to the same answers. Free of Django."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tiebreak_sdk import BUCKETS

Json = Mapping[str, Any]

# Not null, which some of the SDKs cannot tell from a rule that forces nothing.
NO_VARIANT: Json = {"variant": None, "params": {}}
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,14}")


def payload(document: Json) -> dict[str, Any]:
    holdout = document["holdout"]
    features = {each["key"]: _feature(list(_rules(each, holdout))) for each in document["experiments"]}
    if holdout:
        features[holdout["key"]] = _feature([_split(holdout, _sides(holdout))])
    return {"status": 200, "features": features, "dateUpdated": document["updated_at"]}


def _feature(rules: list[Json]) -> Json:
    return {"defaultValue": NO_VARIANT, "rules": rules}


def _rules(experiment: Json, holdout: Json | None) -> Iterator[Json]:
    """The first rule that applies decides, and only a split is tracked."""
    values = {variant["key"]: _value(variant) for variant in experiment["variants"]}
    for key, value in values.items():
        if users := [user for user, variant in experiment["overrides"].items() if variant == key]:
            yield {"condition": {"id": {"$in": _as_text_or_number(users)}}, "force": value}
    if experiment["state"] == "paused":
        return
    if experiment["targeting"]:
        # A rule of its own: the SDKs track a prerequisite before they read the condition beside it.
        yield {"condition": {"$not": experiment["targeting"]}, "force": NO_VARIANT}
    if holdout and experiment["holdout"]:
        held_out = {"id": holdout["key"], "condition": {"value.variant": holdout["variants"][0]}}
        yield {"parentConditions": [held_out], "force": NO_VARIANT}
    if experiment["state"] == "rolled_out":
        yield {"force": values[experiment["winner"]]}
    else:
        yield _split(experiment, experiment["variants"]) | _filters(experiment["layer"])


def _split(owner: Json, variants: Sequence[Json]) -> dict[str, Any]:
    return {
        "key": owner["key"],
        "seed": owner["seed"],
        "hashAttribute": "id",
        "hashVersion": 2,
        "variations": [_value(variant) for variant in variants],
        "meta": [{"key": variant["key"]} for variant in variants],
        "ranges": [_shares(variant["range"]) for variant in variants],
        # An app that has it on for other flags would keep users in a dropped arm or an earlier phase.
        "disableStickyBucketing": True,
    }


def _filters(layer: Json | None) -> dict[str, Any]:
    if not layer:
        return {}
    ranges = [_shares(buckets) for buckets in layer["ranges"]]
    return {"filters": [{"attribute": "id", "seed": layer["seed"], "hashVersion": 2, "ranges": ranges}]}


def _sides(holdout: Json) -> list[Json]:
    ranges = holdout["range"], [holdout["range"][1], BUCKETS]
    return [{"key": key, "params": {}, "range": each} for key, each in zip(holdout["variants"], ranges, strict=True)]


def _value(variant: Json) -> Json:
    return {"variant": variant["key"], "params": variant["params"]}


def _shares(buckets: Sequence[int]) -> list[float]:
    # The SDKs divide a user's bucket in the same way, so the edges compare exactly.
    return [edge / BUCKETS for edge in buckets]


def _as_text_or_number(users: list[str]) -> list[str | int]:
    """123 and "123" are one user to the hash, but not to a condition."""
    return [*users, *(int(user) for user in users if _WHOLE_NUMBER.fullmatch(user))]
