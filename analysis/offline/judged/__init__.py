"""Runs compared on judged queries."""
