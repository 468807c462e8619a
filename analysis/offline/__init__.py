"""Screening rankers before any user sees them: judged queries, click models and log replay."""
