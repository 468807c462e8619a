"""Results and per-user sums as files, for checking in a notebook."""
