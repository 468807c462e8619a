"""Assigns users to the variants of Tiebreak experiments, in process."""

from tiebreak_sdk.evaluation import Assignment, Definitions
from tiebreak_sdk.hashing import BUCKETS, bucket, user_key

__all__ = ["BUCKETS", "Assignment", "Definitions", "bucket", "user_key"]
