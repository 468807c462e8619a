"""Which variant a user gets. The server calls this too, so the two cannot disagree."""

from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from tiebreak_sdk.hashing import bucket, user_key
from tiebreak_sdk.targeting import Attributes, compile_condition

Reason = Literal["split", "override", "rollout", "paused", "targeting", "holdout", "layer", "traffic", "unknown"]
# An experiment's key and a variant's.
Exposure = tuple[str, str]

_NOTHING: Mapping[str, Any] = MappingProxyType({})


class Assignment(NamedTuple):
    # None when the user is not in the experiment.
    variant: str | None
    # Shared between calls: read it, do not change it.
    params: Mapping[str, Any]
    # The user's bucket in the experiment, when the evaluation got as far as needing it.
    bucket: int | None
    reason: Reason
    exposures: tuple[Exposure, ...] = ()


class Assignments(dict[str, Assignment]):
    """The experiments in which a user has a variant."""

    # Each once. A held-out user has an exposure to the holdout, and perhaps no variant at all.
    exposures: tuple[Exposure, ...] = ()


class Step(NamedTuple):
    name: Literal["experiment", "override", "state", "targeting", "holdout", "rollout", "layer", "traffic"]
    outcome: str
    bucket: int | None = None


UNKNOWN = Assignment(None, _NOTHING, None, "unknown")
_PAUSED = Assignment(None, _NOTHING, None, "paused")
_NOT_TARGETED = Assignment(None, _NOTHING, None, "targeting")
# Skips the constructor that NamedTuple writes in Python, which would take as long as a hash.
_new = tuple.__new__


class Experiment:
    """One definition, with every answer that does not depend on the user made in advance."""

    def __init__(self, definition: Mapping[str, Any], holdout: Mapping[str, Any] | None) -> None:
        key, layer, targeting = definition["key"], definition.get("layer"), definition.get("targeting")
        params = {variant["key"]: variant["params"] for variant in definition["variants"]}
        self.seed: str = definition["seed"]
        self.variants = list(params)
        # How an interleaving experiment merges. Its variants are rankers, and a user in any one's range sees them all.
        self.merging: Mapping[str, Any] = definition.get("interleaving") or _NOTHING
        self.overrides = {
            user: Assignment(variant, params[variant], None, "override")
            for user, variant in definition.get("overrides", {}).items()
        }
        state = definition.get("state", "running")
        self.paused = state not in ("running", "rolled_out")
        self.matches = compile_condition(targeting) if targeting else None
        self.targets_id = bool(targeting and "id" in targeting)
        self.layer_seed: str | None = layer["seed"] if layer else None
        self.layer_ranges = [(start, end) for start, end in layer["ranges"]] if layer else []
        self.holdout_seed: str | None = None
        rest: tuple[Exposure, ...] = ()
        if holdout and definition.get("holdout"):
            self.holdout_seed, self.holdout_end = holdout["seed"], holdout["range"][1]
            self.held_out = Assignment(None, _NOTHING, None, "holdout", ((holdout["key"], holdout["variants"][0]),))
            rest = ((holdout["key"], holdout["variants"][1]),)
        winner = definition["winner"] if state == "rolled_out" else None
        self.rollout = Assignment(winner, params[winner], None, "rollout", rest) if winner else None
        self.outside_layer = Assignment(None, _NOTHING, None, "layer", rest)
        self.arms = [
            (int(arm["range"][0]), int(arm["range"][1]), arm["key"], arm["params"], (*rest, (key, arm["key"])))
            for arm in definition["variants"]
        ]

    def assign(self, user: str, attributes: Attributes | None) -> Assignment:  # noqa: C901  A call a step is slow.
        if user in self.overrides:
            return self.overrides[user]
        if self.paused:
            return _PAUSED
        if matches := self.matches:
            try:
                given = attributes or _NOTHING
                if not matches({**given, "id": user} if self.targets_id else given):
                    return _NOT_TARGETED
            except Exception:  # Attributes are the caller's objects, and can raise anything.
                return _NOT_TARGETED
        if self.holdout_seed and bucket(self.holdout_seed, user) < self.holdout_end:
            return self.held_out
        if self.rollout:
            return self.rollout
        if self.layer_seed:
            number = bucket(self.layer_seed, user)
            for start, end in self.layer_ranges:
                if start <= number < end:
                    break
            else:
                return self.outside_layer
        number = bucket(self.seed, user)
        for start, end, variant, params, exposures in self.arms:
            if start <= number < end:
                return _new(Assignment, (variant, params, number, "split", exposures))
        return _new(Assignment, (None, _NOTHING, number, "traffic", self.outside_layer.exposures))

    def explain(self, user: str, attributes: Attributes | None) -> list[Step]:
        """Puts `assign` into words, and decides nothing itself."""
        variant, _, number, reason, _ = self.assign(user, attributes)
        holdout, layer = (bucket(seed, user) if seed else None for seed in (self.holdout_seed, self.layer_seed))
        # The reason that ends the evaluation at a step, whether it applies, the step then, and its outcome otherwise.
        checks = [
            ("override", True, Step("override", f"forced into {variant}"), "no override"),
            ("paused", True, Step("state", "paused"), "rolled out" if self.rollout else "running"),
            ("targeting", self.matches, Step("targeting", "does not match"), "matches"),
            ("holdout", self.holdout_seed, Step("holdout", "held out", holdout), "not held out"),
            ("rollout", self.rollout, Step("rollout", f"gets the winner, {variant}"), ""),
            ("layer", self.layer_seed, Step("layer", "outside this experiment's buckets", layer), "inside its buckets"),
        ]
        steps: list[Step] = []
        for ends_with, applies, step, otherwise in checks:
            if reason == ends_with:
                return [*steps, step]
            if applies:
                steps.append(step._replace(outcome=otherwise))
        variant = "the merged list" if variant and self.merging else variant
        return [*steps, Step("traffic", f"gets {variant}" if variant else "in no variant's buckets", number)]


class Definitions:
    """A definitions document, compiled once. A range holds its start and not its end."""

    def __init__(self, document: Mapping[str, Any]) -> None:
        holdout = document.get("holdout")
        self.experiments = {entry["key"]: Experiment(entry, holdout) for entry in document["experiments"]}
        # Apart, since they give nobody a variant.
        self.interleavings = {entry["key"]: Experiment(entry, holdout) for entry in document.get("interleavings", ())}

    def assign(self, key: str, user_id: str | int, attributes: Attributes | None = None) -> Assignment:
        user = user_key(user_id)
        experiment = self.experiments.get(key)
        return experiment.assign(user, attributes) if experiment else UNKNOWN

    def assign_all(
        self, user_id: str | int, attributes: Attributes | None = None, experiments: Iterable[str] | None = None
    ) -> Assignments:
        """The user's variants in the experiments named, or else in all of them."""
        user, known, found = user_key(user_id), self.experiments, Assignments()
        exposures: list[Exposure] = []
        for key in known if experiments is None else filter(known.__contains__, experiments):
            assignment = known[key].assign(user, attributes)
            exposures += assignment.exposures
            if assignment.variant is not None:
                found[key] = assignment
        found.exposures = tuple(dict.fromkeys(exposures))
        return found

    def explain(self, key: str, user_id: str | int, attributes: Attributes | None = None) -> list[Step]:
        """The steps that the evaluation took. The last one decided."""
        user = user_key(user_id)
        experiment = self.experiments.get(key) or self.interleavings.get(key)
        return experiment.explain(user, attributes) if experiment else [Step("experiment", "not running")]
