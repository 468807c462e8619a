"""Click models: what clicks say about position and about relevance."""

from analysis.offline.clicks.fitting import MODELS, fit

__all__ = ["MODELS", "fit"]
