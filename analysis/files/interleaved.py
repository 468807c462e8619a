"""The plan of an interleaving experiment, as far as its log tells it."""

from msgspec.structs import replace

from analysis.engine import Engine
from analysis.files.options import Options, choose_split, listed
from analysis.interleaving.gather import CLICKS
from analysis.interleaving.preferences import flipped
from analysis.result import Result
from assignment.plan import Interleaving, Plan
from ingest.errors import InputError


def plan_of(engine: Engine, experiment: str, options: Options) -> Plan:
    for name in ("primary", "split", "trigger"):
        if getattr(options, name):
            raise InputError(f"--{name} is for A/B tests, but {experiment!r} is interleaved.")
    return Plan(
        experiment=experiment,
        split=choose_split(_rankers(engine, experiment), options),
        interleaving=Interleaving("team_draft", _credit(engine, options)),
        plain=options.plain,
    )


def in_sorted_order(result: Result) -> Result:
    pairs = [pair if pair.a < pair.b else flipped(pair) for pair in result.interleaving]
    return replace(result, interleaving=sorted(pairs, key=lambda pair: (pair.a, pair.b)))


def _rankers(engine: Engine, experiment: str) -> list[str]:
    sql = """
        SELECT DISTINCT unnest(list_concat(teams, list_transform(rankings, lambda entry: entry.key)))
        FROM events WHERE experiment = $experiment AND teams IS NOT NULL
    """
    names = [name for (name,) in engine.rows(sql, {"experiment": experiment}) if name is not None]
    if len(names) < 2:
        found = (
            f"only {listed(names)} owns any result" if names else "no result has an owner, as with identical rankers"
        )
        raise InputError(f"There is nothing to compare: {found}, and no exposure has rankings that name more rankers.")
    return names


def _credit(engine: Engine, options: Options) -> str:
    credit = (options.credit or "").strip()
    if options.plain and credit.lower() == "satisfied_click":
        raise InputError("--plain credits every click, so it cannot go with --credit satisfied_click.")
    if not credit or credit.lower() in CLICKS:
        return credit.lower() or Interleaving().credit
    types = {name for (name,) in engine.rows("SELECT DISTINCT lower(type) FROM events WHERE doc_id IS NOT NULL")}
    if credit.lower() not in types:
        choices = listed({*CLICKS, *types})
        raise InputError(f"--credit names {credit!r}, but no such event has a doc_id. The choices are {choices}.")
    return credit
