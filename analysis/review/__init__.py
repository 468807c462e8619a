"""The weekly review, and the decisions that are made in it."""
