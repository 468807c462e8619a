"""Assigns users to the variants of Tiebreak experiments, in process."""

from tiebreak_sdk.evaluation import Assignment, Assignments, Definitions, Step
from tiebreak_sdk.hashing import BUCKETS, bucket, user_key

__all__ = ["BUCKETS", "Assignment", "Assignments", "Definitions", "Step", "bucket", "user_key"]
