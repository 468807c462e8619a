"""From the files to the report."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from analysis.offline.judged import derived, measures, paired, unjudged, words
from analysis.offline.judged.collection import Collection, collect
from analysis.offline.judged.contest import Contest
from analysis.offline.judged.files import read_qrels, read_run
from analysis.offline.report import Report
from analysis.presentation.numbers import count
from ingest.errors import InputError
from ingest.mapping import Mapping

MOST_RUNS = 50


def evaluate(
    qrels: Path,
    runs: Sequence[Path],
    *,
    names: Sequence[str] | None = None,
    metrics: Sequence[str] = (),
    k: int = 10,
    plain: bool = False,
    mapping: Mapping | None = None,
) -> Report:
    """Each run against the first. The first of `metrics` decides."""
    if not 2 <= len(runs) <= MOST_RUNS:
        raise InputError(f"Give the qrels, then from 2 to {MOST_RUNS} runs. The first run is the control.")
    chosen = measures.parse(metrics)
    named = dict(zip(_distinct(names or _names(runs)), runs, strict=True))
    collection = _read(qrels, named, mapping)
    scores = {name: measures.score(chosen, collection.qrels, run) for name, run in collection.runs.items()}
    control, *candidates = named
    compared = [
        paired.compare(str(measure), name, "secondary" if at else "primary", scores[control][at], scores[name][at])
        for name in candidates
        for at, measure in enumerate(chosen)
    ]
    rows = paired.corrected(compared, plain)
    contests = [
        Contest(collection, chosen[0], control, row, scores[control][0], scores[row.variant][0], k)
        for row in rows
        if row.role == "primary"
    ]
    verdicts = {contest.name: contest.finding for contest in contests}
    shares = {name: unjudged.share(collection, run, k) for name, run in collection.runs.items()}
    queries = len(collection.queries)
    return Report(
        kind="judged",
        title=f"{', '.join(candidates)} against {control}, on {count(queries)} judged "
        + ("query" if queries == 1 else "queries"),
        control=control,
        verdicts=verdicts,
        metrics=[replace(r, significant=False) if verdicts[r.variant].outcome == "unsupported" else r for r in rows],
        definitions={str(measure): measures.definition(measure) for measure in chosen},
        health=words.checks(collection, chosen[0], k),
        facts=words.facts(collection, contests, shares, k),
        charts=[words.chart(contest) for contest in contests if contest.changes.any()],
        tables=[table for contest in contests for table in words.movers(contest)],
        extra=_extra(collection, contests, k)
        | {"unjudged": shares, "scores": {name: own[0].tolist() for name, own in scores.items()}},
    )


def _read(path: Path, named: dict[str, Path], mapping: Mapping | None) -> Collection:
    qrels = read_qrels(path, mapping)
    runs = {name: read_run(run, mapping) for name, run in named.items()}
    if derived.from_clicks(qrels):
        texts = derived.query_texts(path)
        qrels, runs = derived.respelled(qrels, texts), {name: derived.respelled(runs[name], texts) for name in runs}
    return collect(qrels, runs)


def _extra(collection: Collection, contests: Sequence[Contest], k: int) -> dict[str, Any]:
    return {
        "k": k,
        "derived_from_clicks": collection.from_clicks,
        "comparisons": {contest.name: contest.figures for contest in contests},
        "missing_queries": {name: collection.missing(name) for name in collection.runs},
        "query_ids": collection.queries,
    }


def _names(paths: Sequence[Path]) -> list[str]:
    """The files' names, with their folders where the names alone are the same."""
    stems = [Path(path.name.removesuffix(".gz")) for path in paths]
    placed = [f"{path.absolute().parent.name}/{stem.stem}" for path, stem in zip(paths, stems, strict=True)]
    choices = ([stem.stem for stem in stems], [stem.name for stem in stems], placed)
    return max(choices, key=lambda names: len(set(names)))


def _distinct(names: Sequence[str]) -> list[str]:
    taken: list[str] = []
    for place, name in enumerate(names, 1):
        while name in taken:
            name = f"{name} ({place})"
        taken.append(name)
    return taken
