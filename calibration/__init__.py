"""Checks Tiebreak's error rates on simulated experiments whose truth is known. Run `python -m calibration --help`."""
