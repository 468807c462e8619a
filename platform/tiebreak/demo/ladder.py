"""The learned reranker's climb: simulated judgments and logs go through the real tools, up to its experiments."""

from collections.abc import Iterable
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from django.db import transaction
from msgspec.structs import replace

from accounts.audit import actor_name
from accounts.models import AuditEntry
from analysis.files.spool import spool
from analysis.ladder import services
from analysis.models import Evaluation, RankingChange, Tool
from analysis.offline.judged import evaluate
from analysis.offline.pages.work import keeping
from analysis.offline.replay import rankings
from analysis.offline.report import Report
from assignment.models import Experiment
from ingest.files import read_events
from tiebreak.demo.stories import INTERLEAVING
from tiebreak.simulator.browsing import browse, draw_visits
from tiebreak.simulator.corpus import Corpus, best_first, draw_corpus
from tiebreak.simulator.logs import write_parquet
from tiebreak.simulator.pages import Pages
from tiebreak.simulator.vocabulary import topics

QUERIES, USERS, SEED = 80, 4_000, 1
# The attractiveness at which grades 1, 2 and 3 begin, and a judge's error as a factor on it.
GRADES, JUDGES_ERROR = (0.08, 0.18, 0.35), 0.5
# Today's ranker shuffles its lists a little from search to search, which tells position from relevance.
SHUFFLE = 3


def add_ladder() -> None:
    """Once only, so that it stays deleted. Its A/B test follows the interleaving, and so joins by itself."""
    mixed = Experiment.objects.filter(key=INTERLEAVING.key).first()
    if mixed is None or AuditEntry.objects.filter(action="ladder.create").exists():
        return
    rng, owner = np.random.default_rng(SEED), mixed.owner
    corpus = draw_corpus(QUERIES, INTERLEAVING.rankers, rng)
    with TemporaryDirectory() as name:
        reports = _evaluate(corpus, Path(name), rng)
    with transaction.atomic():
        change = services.save(RankingChange(name="Learned reranker", description=mixed.hypothesis), owner)
        for days, (tool, report) in zip((3, 1), reports.items(), strict=True):
            at = mixed.created_at - timedelta(days=days)
            evaluation = Evaluation.objects.create(tool=tool, author=actor_name(owner), created_at=at)
            keeping(evaluation, replace(report, title=f"{report.title} (simulated)"))()
            services.attach(change, evaluation, owner)
        services.attach(change, mixed, owner)


def _evaluate(corpus: Corpus, folder: Path, rng: np.random.Generator) -> dict[Tool, Report]:
    appeal = corpus.attractiveness[0]
    grades = np.digitize(appeal * rng.lognormal(0, JUDGES_ERROR, appeal.shape), GRADES)
    qrels = _write(folder / "qrels.csv", "grade", ((*where, grade) for where, grade in np.ndenumerate(grades)))
    runs = [
        _write(folder / f"{name}.csv", "rank", ((query, doc, at + 1) for (query, at), doc in np.ndenumerate(pages)))
        for name, pages in corpus.rankings.items()
    ]
    return {Tool.JUDGED: evaluate(qrels, runs), Tool.RANKINGS: rankings(_log(corpus, folder, rng), runs[1])}


def _write(path: Path, column: str, rows: Iterable[tuple[object, ...]]) -> Path:
    texts = dict[object, str](enumerate(topics(QUERIES).to_pylist()))
    lines = (f"{texts[query]},q{query}-d{doc},{value}\n" for query, doc, value in rows)
    path.write_text(f"query,doc_id,{column}\n{''.join(lines)}", encoding="utf-8")
    return path


def _log(corpus: Corpus, folder: Path, rng: np.random.Generator) -> list[str]:
    """It stays out of the store, whose other stories know nothing of this corpus."""
    scenario = replace(INTERLEAVING.scenario, users=USERS)
    visits = draw_visits(scenario, QUERIES, rng)
    today = next(iter(corpus.rankings.values()))
    scores = np.full(corpus.attractiveness[0].shape, -4.0 * SHUFFLE - 2)
    np.put_along_axis(scores, today, -np.arange(today.shape[1]), axis=1)
    shown = best_first(rng.normal(scores[visits.query], SHUFFLE))
    write_parquet(
        path := folder / "log.parquet", [Pages(scenario, visits, shown, browse(corpus, visits, shown, rng)).log()]
    )
    return spool(read_events([path]), folder)[0]
