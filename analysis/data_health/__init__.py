"""The health of the stored events, and each metric's baseline, with no experiment needed."""
