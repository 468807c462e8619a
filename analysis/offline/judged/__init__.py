"""Runs compared on judged queries."""

from analysis.offline.judged.evaluation import evaluate

__all__ = ["evaluate"]
