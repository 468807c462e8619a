"""Repeats each study's experiment, and holds the count of each outcome against the binomial distribution."""

import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy.stats import binom

# How often a true claim misses on one side by luck. It is small because the suite makes some two hundred claims.
FALSE_ALARM = 1e-4
_BATCH = 500


class Claim(NamedTuple):
    """How often something should happen. With no bounds, the rate is only reported."""

    outcome: str
    least: float = 0
    most: float = 1
    # A rate this close to the bounds passes, even where the binomial is stricter.
    slack: float = 0
    # Made for a method known to be wrong, which the suite must reject.
    false: bool = False


class Study(Protocol):
    """One kind of experiment. It must pickle, so anything large belongs in a cache."""

    @property
    def title(self) -> str: ...

    def run(self, rng: np.random.Generator) -> Mapping[Claim, bool]:
        """Simulates and analyses one experiment, and says which outcomes happened."""


class Finding(NamedTuple):
    claim: Claim
    happened: int
    experiments: int

    @property
    def rate(self) -> float:
        return self.happened / self.experiments

    @property
    def allowed(self) -> tuple[float, float]:
        claim, size = self.claim, self.experiments
        least = min(binom.ppf(FALSE_ALARM, size, claim.least) / size, claim.least - claim.slack)
        most = max(binom.isf(FALSE_ALARM, size, claim.most) / size, claim.most + claim.slack)
        return max(least, 0), min(most, 1)

    @property
    def passed(self) -> bool:
        least, most = self.allowed
        return bool(least <= self.rate <= most) != self.claim.false


def calibrate(
    studies: Sequence[Study], experiments: int, seed: int, mapper: Callable[..., Iterable[Any]] = map
) -> Iterator[tuple[Study, list[Finding]]]:
    """`mapper` may be a process pool's. Each experiment has its own seed, so the findings do not depend on it."""
    batches = [range(first, min(first + _BATCH, experiments)) for first in range(0, experiments, _BATCH)]
    tallies = iter(mapper(partial(_tally, seed), [(study, batch) for study in studies for batch in batches]))
    for study in studies:
        counts: Counter[Claim] = Counter()
        for tally in islice(tallies, len(batches)):
            counts.update(tally)
        yield study, [Finding(claim, count, experiments) for claim, count in counts.items()]


def _tally(seed: int, job: tuple[Study, range]) -> Counter[Claim]:
    study, numbers = job
    counts: Counter[Claim] = Counter()
    for number in numbers:
        rng = np.random.default_rng([seed, zlib.crc32(study.title.encode()), number])
        counts.update({claim: int(happened) for claim, happened in study.run(rng).items()})
    return counts
