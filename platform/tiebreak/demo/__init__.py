"""The simulated experiments of `tiebreak demo`."""
