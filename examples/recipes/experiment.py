"""Sets the experiment up through Tiebreak's API."""

import json
from typing import Any, NamedTuple
from urllib.request import Request, urlopen

from examples.recipes.index import PAGE_SIZE

# Each variant's ranker.
VARIANTS = {"control": "bm25", "treatment": "title-and-stars"}


class Api(NamedTuple):
    url: str
    key: str

    def call(self, path: str, body: bytes | None = None) -> Any:
        """A GET or, with a body, a POST."""
        headers = {"Authorization": f"Bearer {self.key}", "Content-Type": "application/json"}
        with urlopen(Request(f"{self.url}/api/v1{path}", body, headers), timeout=10) as reply:
            return json.load(reply)


def ensure_running(api: Api, key: str) -> None:
    """Creates and starts the experiment, unless an earlier run did."""
    variants = [{"key": name, "weight": 50, "params": {"ranker": ranker}} for name, ranker in VARIANTS.items()]
    definition = {
        "key": key,
        "hypothesis": "Favouring title matches and well-rated recipes raises satisfied clicks.",
        "variants": variants,
        "trigger": {"kind": "rankings", "k": PAGE_SIZE},
    }
    known = {experiment["key"]: experiment for experiment in api.call("/experiments")}
    experiment = known.get(key) or api.call("/experiments", json.dumps(definition).encode())
    if {variant["key"]: variant["params"].get("ranker") for variant in experiment["variants"]} != VARIANTS:
        raise SystemExit(f"{key} is some other experiment. Name a new one with --experiment.")
    if experiment["status"] == "draft":
        api.call(f"/experiments/{key}/start", b"{}")
    elif experiment["status"] == "stopped":
        raise SystemExit(f"{key} has stopped. Name a new one with --experiment.")
