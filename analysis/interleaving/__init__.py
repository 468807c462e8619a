"""The analysis of interleaving experiments, on the same search facts as A/B tests."""
