"""Who takes part in an experiment, and how that may change while it runs."""
