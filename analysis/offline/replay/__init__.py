"""What a policy or a ranking would have earned, estimated from the log of another."""

from analysis.offline.replay.choice_log import Columns
from analysis.offline.replay.choice_report import choices
from analysis.offline.replay.ranking_report import rankings

__all__ = ["Columns", "choices", "rankings"]
