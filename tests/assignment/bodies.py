def variants(*weights):
    return [{"key": f"v{index}", "weight": weight} for index, weight in enumerate(weights)]


def body(**changes):
    arms = [{"key": "control", "weight": 50}, {"key": "b", "weight": 50, "params": {"ranker": "v2"}}]
    return {"key": "ranker", "variants": arms} | changes


def rule(condition):
    return {"kind": "rule", "condition": condition}
