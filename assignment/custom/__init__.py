"""The metrics that analysts define."""
