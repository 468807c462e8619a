"""The impressions that each way of interleaving needs, on Cranfield and on simulated returning users."""
