"""Simulated search traffic with a known true effect. It is seeded and vectorised, and needs no Django.

A `scenario` becomes `users`, then `behaviour` (one row a search). From there `sums` and `truth` give the metrics
directly, or `events` and `logs` give the raw log from which an analysis must recover them.

Where single results matter, a `corpus` has documents and rankers, `browsing` has the visits and clicks, and `pages` has
their log. `interleaved` runs an interleaving experiment there.
"""
