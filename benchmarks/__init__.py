"""Measurements of Tiebreak on simulated data. Run `python -m benchmarks --help`."""
