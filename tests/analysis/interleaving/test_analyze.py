"""Interleaving from the command line, and in a refresh."""

import json

import pytest
from click.testing import CliRunner

from assignment.services import create_experiment
from ingest import inbox
from tests.analysis.interleaving.logs import fair, impression
from tests.analysis.live_experiment import ago, refreshed
from tiebreak.cli import main


@pytest.fixture
def analyze(tmp_path):
    def run(events, *arguments):
        path = tmp_path / "events.jsonl"
        path.write_text("\n".join(map(json.dumps, events)))
        return CliRunner().invoke(main, ["analyze", str(path), *arguments], catch_exceptions=False)

    return run


@pytest.mark.parametrize(
    ("arguments", "control", "first", "wins"),
    [((), "old", "new", (3, 1)), (("--control", "old"), "old", "old", (1, 3))],
)
def test_a_log_with_teams_is_found_by_itself(analyze, arguments, control, first, wins):
    events = [e for user, doc in enumerate("aaab") for e in impression(user, doc, docs="ab", teams=["new", "old"])]
    result = json.loads(analyze(events, "--json", *arguments).stdout)
    (pair,) = result["interleaving"]
    assert (result["control"], pair["a"], (pair["wins_a"], pair["wins_b"])) == (control, first, wins)
    assert pair["delta_ab"] == (wins[0] - wins[1]) / 8


@pytest.mark.parametrize(
    ("teams", "arguments", "words"),
    [
        ("AB", ("--credit", "purchase"), "no such event has a doc_id"),
        ("AB", ("--split", "A=1,B=1"), "is interleaved"),
        ("AB", ("--control", "C"), "--control names 'C'"),
        ([None, None], (), "identical rankers"),
    ],
)
def test_a_bad_request_names_its_cause(analyze, teams, arguments, words):
    outcome = analyze(impression(1, "a", docs="ab", teams=teams), *arguments)
    assert outcome.exit_code != 0
    assert words in outcome.output


@pytest.mark.django_db
def test_a_refresh_judges_stored_events():
    variants = [{"key": "A"}, {"key": "B"}]
    definition = {"key": "duel", "variants": variants, "kind": "interleaving", "started_at": ago(days=10)}
    experiment, when = create_experiment(definition, None), ago(days=9)
    rankings = {"A": ["a", "b"], "B": ["b", "a"]}
    events = [e for user in range(400) for e in fair(user, "b" if user % 5 else "a", rankings=rankings)]
    events += [e | {"search_id": "later"} for e in fair(0, query="hat")]
    times = {"later": ago(days=1).isoformat(), "s0": when.isoformat()}
    assert not inbox.accept([e | {"timestamp": times[e["search_id"]]} for e in events]).rejected
    job = refreshed(experiment)
    result = job.latest.result()
    assert (result.interleaving[0].wins_b, result.verdicts["B"].decision) == (320, "ship")
    assert (result.monitoring.method, result.merging.differing, job.has_effects) == ("always_valid", 1, True)
