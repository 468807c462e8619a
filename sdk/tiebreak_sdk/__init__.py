"""Assigns users to the variants of Tiebreak experiments, in process, interleaves rankings, and logs what they do."""

from tiebreak_sdk.client import Client
from tiebreak_sdk.evaluation import Assignment, Assignments, Definitions, Step
from tiebreak_sdk.hashing import BUCKETS, bucket, user_key
from tiebreak_sdk.interleaving import Interleaved
from tiebreak_sdk.merging import Merged, interleave
from tiebreak_sdk.outbox import Stats

__all__ = [
    "BUCKETS",
    "Assignment",
    "Assignments",
    "Client",
    "Definitions",
    "Interleaved",
    "Merged",
    "Stats",
    "Step",
    "bucket",
    "interleave",
    "user_key",
]
