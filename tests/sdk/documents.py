"""Definitions documents, as the server writes them."""

# Under this seed, "u1" is in bucket 2739 and "123" in 7542: see the vectors in test_hashing.py.
SEED = "0123456789abcdef"


def experiment(key="ranker", ranges=None, **fields):
    ranges = ranges or {"a": [0, 5000], "b": [5000, 10_000]}
    variants = [{"key": name, "params": {"name": name}, "range": span} for name, span in ranges.items()]
    plain = {"state": "running", "layer": None, "targeting": None, "overrides": {}, "winner": None, "holdout": True}
    return {"key": key, "seed": SEED, "variants": variants} | plain | fields


def document(*experiments, holdout_end=None, holdout_seed=SEED, updated_at="2026-01-01T00:00:00Z"):
    holdout = {"key": "global", "seed": holdout_seed, "range": [0, holdout_end], "variants": ["held", "rest"]}
    return {"updated_at": updated_at, "holdout": holdout if holdout_end else None, "experiments": list(experiments)}


def layer(*ranges, seed=SEED):
    return {"key": "ranking", "seed": seed, "ranges": list(ranges)}
