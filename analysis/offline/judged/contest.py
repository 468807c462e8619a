"""One run against the control on the measure that decides, and the verdict."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from ir_measures import Measure

from analysis.offline.judged import measures, paired, unjudged
from analysis.offline.judged.collection import Collection
from analysis.offline.report import Finding
from analysis.presentation.effects import Reading
from analysis.presentation.numbers import counted, p_text
from analysis.result import MetricRow
from analysis.stats.estimates import ALPHA

# Five queries all fall the same way by chance one time in 16, which no test can call significant at 5%.
FEWEST_CHANGED = 6


@dataclass(frozen=True)
class Contest:
    collection: Collection
    measure: Measure
    control: str
    row: MetricRow
    # Each query's score, for the control and for this run.
    before: np.ndarray
    after: np.ndarray
    k: int

    @property
    def name(self) -> str:
        return self.row.variant

    @cached_property
    def changes(self) -> np.ndarray:
        return paired.differences(self.before, self.after)

    @cached_property
    def figures(self) -> dict[str, Any]:
        runs = self.collection.runs[self.control], self.collection.runs[self.name]
        differing, queries = paired.differing(*runs, self.k)
        correlation = paired.correlation(self.before, self.after)
        return {
            "t": self.changes.mean().item() / self.row.std_error if self.row.std_error else None,
            "wins": int((self.changes > 0).sum()),
            "losses": int((self.changes < 0).sum()),
            "ties": int((self.changes == 0).sum()),
            "queries": queries,
            "same_top_document": queries - paired.differing(*runs, 1)[0],
            "differing_queries": differing,
            "trigger_rate": differing / queries,
            "correlation": correlation,
            "power_command": _power_command(differing / queries, correlation) if differing else None,
        }

    @cached_property
    def finding(self) -> Finding:
        if doubt := self._doubt():
            return Finding("unsupported", doubt)
        if not self.changes.any():
            return Finding("unclear", self._sameness())
        reading = Reading(self.row, measures.definition(self.measure))
        p_value = self.row.adjusted_p_value or 0.0
        allowing = "" if p_value == self.row.p_value else ", allowing for the other runs"
        change = f"{reading.delta} (95% interval {reading.interval}; {p_text(p_value)}{allowing})"
        if not self.row.significant:
            return Finding("unclear", f"No clear change in {self.measure}: {change}.{self._gaps()}")
        better = self.changes.mean() > 0
        words = f"{self.measure} is {'higher' if better else 'lower'} than with {self.control}: {change}."
        return Finding("better" if better else "worse", words + self._gaps())

    def _sameness(self) -> str:
        first, second = (self.collection.runs[name] for name in (self.control, self.name))
        if np.array_equal(first.keys, second.keys) and np.array_equal(first.values, second.values):
            return f"Its rankings are identical to those of {self.control}, so there is nothing to test."
        return f"Its rankings differ from those of {self.control}, but {self.measure} is the same on every query."

    def _gaps(self) -> str:
        missing = {name: len(self.collection.missing(name)) for name in (self.control, self.name)}
        return "".join(f" {name} has no results for {n:,} of the queries." for name, n in missing.items() if n)

    def _doubt(self) -> str | None:
        if self.measure.NAME in measures.COUNTS:
            return f"{self.measure} does not say which run is better. Name another measure first."
        if self._order_matters():
            return (
                "The outcome depends on whether results are ordered by score or by the rank column. "
                "Give scores that fall as the rank grows, with no ties."
            )
        if self.row.unavailable and (self.changes.any() or len(self.changes) < 2):
            return f"{self.measure} cannot be tested: {self.row.unavailable}."
        if not self.row.significant:
            return None
        if (changed := int(np.count_nonzero(self.changes))) < FEWEST_CHANGED:
            return (
                f"{self.measure} has only {counted(changed, 'change{s}')} by query. A verdict needs {FEWEST_CHANGED}."
            )
        return self._unjudged_doubt()

    def _order_matters(self) -> bool:
        runs, stated, names = self.collection.runs, self.collection.stated, (self.control, self.name)
        if all(stated[name] is runs[name] for name in names):
            return False
        before, after = (measures.score([self.measure], self.collection.qrels, stated[name])[0] for name in names)
        changes = paired.differences(before, after)
        return any(paired.shows(changes, sign) != paired.shows(self.changes, sign) for sign in (1, -1))

    def _unjudged_doubt(self) -> str | None:
        sign = np.sign(self.changes.mean())
        winner, loser = (self.name, self.control) if sign > 0 else (self.control, self.name)
        runs = self.collection.runs[winner], self.collection.runs[loser]
        if not unjudged.could_explain(self.collection, self.measure, *runs, sign * self.changes):
            return None
        return (
            f"Unjudged results could explain why {loser} trails {winner} on {self.measure}. More of the results that "
            f"it favours are unjudged, and if those are as good as judged ones, {winner} has no lead at the "
            f"{ALPHA:.0%} level. Judge them, then compare again."
        )


def _power_command(trigger_rate: float, correlation: float | None) -> str:
    command = f"tiebreak power --mde 0.01 --trigger-rate {trigger_rate:.3g}"
    # The planner takes correlations from 0 to 0.999.
    return command if correlation is None else f"{command} --correlation {min(max(correlation, 0), 0.999):.3g}"
