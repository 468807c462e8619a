"""Every kind of allocation at once, made through the product's own services."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[3]
KEYS = ["ranker-v2", "snippets", "paused", "rolled-out"]


def users(count):
    """Ids that are text, numbers and not ASCII, with attributes that are absent or of the wrong type."""
    countries, ages = ["DE", "FR", "US", "de", None], [17, 18, 40.5, "30", True, None, 65]
    for n in range(1, count + 1):
        attributes = {"country": countries[n % 5], "age": ages[n % 7]}
        yield [f"user-{n}", n, f"üser-😀-{n}"][n % 3], {k: v for k, v in attributes.items() if v is not None}


def build():
    from assignment import services
    from assignment.allocation import layers
    from assignment.allocation import services as steer

    def start(key, weights, **fields):
        variants = [{"key": name, "weight": weight, "params": {"name": name}} for name, weight in weights.items()]
        draft = services.create_experiment({"key": key, "variants": variants, **fields}, None, seed=f"{key:0<16}")
        return services.start_experiment(draft, None)

    even, european = {"control": 1, "b": 1}, {"country": {"$in": ["DE", "FR"]}}
    start("holdout", {"held_out": 10, "rest": 90}, kind="holdout")
    layers.create_layer({"key": "ranking"}, None)
    overrides = {"user-6": "b", "4": "control", "007": "b"}
    ranker = start("ranker-v2", even, layer="ranking", traffic=20, targeting=european, overrides=overrides)
    snippets = start("snippets", even | {"c": 1}, layer="ranking", traffic=33.33)
    # After its neighbour started, so that its buckets are in two pieces.
    services.update_experiment(ranker, {"traffic": 55}, None)
    steer.drop_variant(snippets, "b", None)
    steer.pause(start("paused", even, overrides={"user-9": "b"}), None)
    steer.roll_out(start("rolled-out", even, targeting={"age": {"$gte": 18}, "country": {"$ne": "US"}}), "b", None)


def build_in(server):
    code = f"from tiebreak import boot; boot.ready(); from {__name__} import build; build()"
    subprocess.run([sys.executable, "-c", code], env=os.environ | server.env, cwd=ROOT, check=True)
