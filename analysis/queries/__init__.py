"""Which queries a variant moved. Exploratory: no verdict depends on it."""
