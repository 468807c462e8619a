"""What one search shows in an interleaving experiment, and what it logs. The server calls this too."""

import unicodedata
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

from tiebreak_sdk.evaluation import UNKNOWN, Assignment, Definitions, Experiment, Exposure, Reason
from tiebreak_sdk.merging import Rankings, distinct, interleave
from tiebreak_sdk.targeting import Attributes


class Interleaved(NamedTuple):
    results: list[Any]
    teams: list[str | None]
    # For the search and its clicks.
    search_id: str | int
    # "split" when the list is merged, and otherwise why it is one ranker's own.
    reason: Reason | None


class Served(NamedTuple):
    results: list[Any]
    teams: list[str | None]
    reason: Reason | None
    # The fields of the search's exposure, if the list is merged.
    exposure: dict[str, Any] | None = None
    # The user's side of the holdout.
    holdout: tuple[Exposure, ...] = ()


class Mismatch(Exception):
    """The call does not fit the experiment. Its arguments are the name of the one at fault, and a message."""


def normalise_query(query: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", query).lower().split())


def serve(
    definitions: Definitions, key: str, user: str, query: str, rankings: Rankings, k: int, attributes: Attributes | None
) -> Served:
    """Reads only the rankings that it needs, so a ranker behind a generator does not run for other users."""
    if key in definitions.experiments:
        raise Mismatch("experiment", f"{key} is an A/B test, not an interleaving experiment. Use assign.")
    key, assignment = _assign(definitions, key, user, attributes)
    experiment = definitions.interleavings.get(key)
    holdout = tuple(exposure for exposure in assignment.exposures if exposure[0] != key)
    if experiment is None or assignment.reason != "split":
        ranker = assignment.variant or incumbent(definitions, key, rankings)
        return alone(rankings, ranker, k)._replace(reason=assignment.reason, holdout=holdout)
    lists = _lists(experiment, rankings, k)
    seed = f"{experiment.seed}\0{user}\0{normalise_query(query)}"
    results, teams = interleave(lists, k, seed, experiment.merging["method"])
    exposure = {"experiment": key, "method": experiment.merging["method"], "results": results, "teams": teams}
    # No result below a ranker's top k can be shown for that ranker.
    exposure["rankings"] = {name: ranking[:k] for name, ranking in lists.items()}
    return Served(results, teams, "split", exposure, holdout)


def incumbent(definitions: Definitions, key: str, rankings: Rankings) -> str:
    """The experiment's first ranker or, if the experiment is unknown, the caller's."""
    if not rankings:
        raise ValueError("rankings needs at least the incumbent's list.")
    experiment = definitions.interleavings.get(key)
    return experiment.variants[0] if experiment else next(iter(rankings))


def alone(rankings: Rankings, ranker: str, k: int) -> Served:
    _require([ranker], rankings)
    results = distinct({ranker: rankings[ranker]}, k)[ranker][:k]
    return Served(results, [None] * len(results), None)


def _assign(definitions: Definitions, key: str, user: str, attributes: Attributes | None) -> tuple[str, Assignment]:
    """An A/A run answers under the key of the experiment that it checks, so that it needs no new code."""
    experiment = definitions.interleavings.get(key)
    if experiment is None:
        return key, UNKNOWN
    assignment, run = experiment.assign(user, attributes), experiment.merging.get("aa_run")
    if run and assignment.reason in ("split", "paused"):
        in_run = definitions.interleavings[run].assign(user, attributes)
        if in_run.reason == "split":
            return run, in_run
    return key, assignment


def _lists(experiment: Experiment, rankings: Rankings, k: int) -> dict[str, list[Any]]:
    """In the experiment's order, which the coins refer to."""
    rankers = experiment.variants[:1] if experiment.merging["aa"] else experiment.variants
    _require(rankers, rankings)
    given = distinct({ranker: rankings[ranker] for ranker in rankers}, k)
    # Ids are text in the log, so 7 from one ranker and "7" from another are one document.
    spelling: dict[str, Hashable] = {}
    lists = distinct({name: [spelling.setdefault(str(doc), doc) for doc in docs] for name, docs in given.items()}, k)
    return dict.fromkeys(experiment.variants, lists[rankers[0]]) | lists


def _require(rankers: Iterable[str], rankings: Rankings) -> None:
    if missing := [ranker for ranker in rankers if rankings.get(ranker) is None]:
        raise Mismatch("rankings", f"There is no ranking for {', '.join(missing)}. Use the experiment's ranker names.")
