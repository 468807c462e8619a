"""Checking the metrics on a team's own events: A/A tests, and agreement with ratings."""
