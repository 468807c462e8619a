"""Measures by their names in ir-measures, and each query's score on them."""

import re
from collections.abc import Sequence
from subprocess import CalledProcessError

import ir_measures
import numpy as np
from ir_measures import Measure

from analysis.offline.judged.collection import STRIDE, Pairs
from analysis.offline.judged.files import HIGHEST_GRADE
from assignment.metrics import Metric
from ingest.errors import InputError

DEFAULT = ("nDCG@10", "AP", "RR", "P@10")
MOST_MEASURES = 20
DEEPEST = 1_000_000
DESCRIPTIONS = {
    "nDCG": "The grades of the results, discounted by rank, as a share of the best order's.",
    "AP": "The precision at each relevant document, averaged over all of the query's relevant documents.",
    "RR": "One over the rank of the first relevant result.",
    "P": "The share of the top results that are relevant.",
}
# These describe a run and say nothing of its quality.
COUNTS = ("Judged", "NumQ", "NumRel", "NumRet")
# ir-measures takes dictionaries, which are several times the size of arrays.
_QUERIES_AT_ONCE = 500
_SPELLINGS = {name.lower(): name for name in ir_measures.measures.registry}


def parse(names: Sequence[str]) -> list[Measure]:
    if len(names) > MOST_MEASURES:
        raise InputError(f"Name at most {MOST_MEASURES} measures.")
    return list({str(measure): measure for measure in map(_parse, names or DEFAULT)}.values())


def _parse(name: str) -> Measure:
    spelled = re.sub(r"^\w+", lambda word: _SPELLINGS.get(word[0].lower(), word[0]), name.strip()[:200])
    try:
        measure = ir_measures.parse_measure(spelled)
        measure.validate_params()
    except (ValueError, NameError, AssertionError, KeyError, TypeError):
        raise InputError(
            f'"{name:.80}" is not a measure. Write one as ir-measures does: nDCG@10, AP, RR, P@5, R@100 or P(rel=2)@10.'
        ) from None
    # trec_eval ends the process on numbers outside these ranges.
    if not all(1 <= measure.params.get(key, 1) <= DEEPEST for key in ("cutoff", "rel")):
        raise InputError(f"In {measure}, the cutoff and rel must be from 1 to {DEEPEST:,}.")
    if not all(gain in range(HIGHEST_GRADE + 1) for gain in measure.params.get("gains", {}).values()):
        raise InputError(f"In {measure}, gains must be whole numbers from 0 to {HIGHEST_GRADE:,}.")
    if not ir_measures.DefaultPipeline.supports(measure):
        raise InputError(f"ir-measures cannot compute {measure} with the packages that are installed.")
    return measure


def lowest_relevant(measure: Measure) -> int:
    return measure.params.get("rel", 1)


def definition(measure: Measure) -> Metric:
    description = DESCRIPTIONS.get(str(measure.NAME), "As ir-measures defines it.")
    better = "neither" if measure.NAME in COUNTS else "higher"
    return Metric(str(measure), str(measure), description, better, "number", str(measure), "queries")  # type: ignore[arg-type]


def score(measures: Sequence[Measure], qrels: Pairs, run: Pairs) -> np.ndarray:
    """A row for each measure, with a value for each judged query. A query that the run lacks has zero."""
    scores = np.zeros((len(measures), qrels.keys[-1] // STRIDE + 1))
    rows = {measure: row for row, measure in enumerate(measures)}
    # Its providers break ties in different ways, so they get scores with none. Compat needs them positive.
    untied = Pairs(run.keys, run.values.max() + 1.0 - run.values)
    for start in range(0, scores.shape[1], _QUERIES_AT_ONCE):
        stop = min(start + _QUERIES_AT_ONCE, scores.shape[1])
        grades, results = (_nested(pairs.of_queries(start, stop)) for pairs in (qrels, untied))
        for batch in _batches(measures) if results else ():
            for found in _calculate(batch, grades, results):
                scores[rows[found.measure], int(found.query_id)] = found.value
    return scores


def _batches(measures: Sequence[Measure]) -> list[list[Measure]]:
    """Computed together, one measure's gains or judged_only can leak into another."""
    usual = [measure for measure in measures if measure.params.keys() <= {"cutoff", "rel"}]
    return [batch for batch in (usual, *([measure] for measure in measures if measure not in usual)) if batch]


def _calculate(measures: list[Measure], grades: dict, results: dict) -> list[ir_measures.Metric]:
    try:
        return list(ir_measures.iter_calc(measures, grades, results))
    except (ArithmeticError, CalledProcessError, OSError, TypeError, ValueError) as error:
        names = ", ".join(map(str, measures))
        reason = "ERR and exp-log2 take grades up to 4" if isinstance(error, CalledProcessError) else error
        raise InputError(f"ir-measures could not compute {names} on these files: {reason}.") from error


def _nested(pairs: Pairs) -> dict[str, dict]:
    queries, starts = np.unique(pairs.queries, return_index=True)
    docs, values = (np.split(column, starts)[1:] for column in (pairs.keys % STRIDE, pairs.values))
    return {
        str(query): dict(zip(map(str, own.tolist()), numbers.tolist(), strict=True))
        for query, own, numbers in zip(queries, docs, values, strict=True)
    }
