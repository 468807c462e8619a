"""Which variant a user gets. The server calls this too, so the two cannot disagree."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from tiebreak_sdk.hashing import bucket, user_key


class Assignment(NamedTuple):
    variant: str
    bucket: int
    # Shared between calls: read it, do not change it.
    params: Mapping[str, Any]


class _Experiment:
    def __init__(self, definition: Mapping[str, Any]) -> None:
        self.seed = definition["seed"]
        self.arms = [(*variant["range"], variant["key"], variant["params"]) for variant in definition["variants"]]

    def assign(self, user: str) -> Assignment | None:
        number = bucket(self.seed, user)
        for start, end, variant, params in self.arms:
            if start <= number < end:
                return Assignment(variant, number, params)
        return None


class Definitions:
    """The running experiments, from a plain document. A range holds its start and not its end.

    {"experiments": [{"key": ..., "seed": ..., "variants": [{"key": ..., "params": {}, "range": [0, 5000]}]}]}
    """

    def __init__(self, document: Mapping[str, Any]) -> None:
        self._experiments = {definition["key"]: _Experiment(definition) for definition in document["experiments"]}

    def assign(self, experiment: str, user_id: str | int) -> Assignment | None:
        """None when the experiment is not running or the user is outside its traffic."""
        user = user_key(user_id)
        running = self._experiments.get(experiment)
        return running.assign(user) if running else None

    def assign_all(self, user_id: str | int, experiments: Iterable[str] | None = None) -> dict[str, Assignment]:
        """The experiments that the user is in, out of those named or else all of them."""
        user = user_key(user_id)
        keys = self._experiments if experiments is None else experiments
        return {key: assignment for key in keys if (assignment := self.assign(key, user))}
