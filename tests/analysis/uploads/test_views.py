from datetime import UTC, datetime
from pathlib import Path

import pytest
from click.testing import CliRunner
from django.test import Client

from accounts.models import AuditEntry, User
from analysis.files.logs import analyse_logs
from analysis.files.options import Options
from analysis.models import Upload
from analysis.refresh import refresh_of
from analysis.uploads import receiving, services
from assignment.models import Experiment
from ingest import mapping, store
from ingest.models import Import, RejectedEvents, SampledEvent
from tests.analysis.uploads.browsing import import_, press, send, work
from tests.ingest.events import stored
from tiebreak import boot
from tiebreak.commands.imports import imports
from tiebreak.simulator import interleaved
from tiebreak.simulator.behaviour import simulate
from tiebreak.simulator.events import render
from tiebreak.simulator.logs import write_parquet
from tiebreak.simulator.scenario import Arm, Effect, Scenario

pytestmark = pytest.mark.django_db

OWN_LOG = """what,who,at,sid,q,item,rank,test,arm
Searched,007,2026-01-05 10:00:00,s1,shoes,,,ranker,old
Tapped,007,2026-01-05 10:00:05,s1,,d1,0,,
Searched,008,2026-01-06 10:00:00,s2,hats,,,ranker,new
Searched,,2026-01-06 10:00:00,s3,hats,,,ranker,new
"""
COLUMNS = {"type": "what", "user_id": "who", "timestamp": "at", "search_id": "sid", "query": "q", "doc_id": "item"}
COLUMNS |= {"position": "rank", "experiment": "test", "variant": "arm"}


@pytest.fixture
def log(tmp_path):
    scenario = Scenario(users=800, arms=(Arm("control"), Arm("better", Effect(satisfaction=0.2))))
    write_parquet(tmp_path / "log.parquet", [render(simulate(scenario, 1))])
    return tmp_path / "log.parquet"


@pytest.fixture
def own_log(analyst_client, tmp_path):
    """The address of a preview, once the analyst has corrected its mapping."""
    (tmp_path / "own.csv").write_text(OWN_LOG)
    url = send(analyst_client, tmp_path / "own.csv")
    if Upload.objects.get().table is not None:
        press(analyst_client, url, "switch")
    press(analyst_client, url, "apply", COLUMNS | {"Time zone": "Europe/Berlin", "The top result’s position": "0"})
    press(analyst_client, url, "save", {"Searched": "search", "Tapped": "click", "name": "ours"})
    return url


def result_of(key):
    return refresh_of(Experiment.objects.get(key=key)).latest.result()


def undo(client):
    client.post(f"/imports/{Import.objects.first().pk}/undo/")
    work()


def test_a_past_experiment_gets_the_verdict_of_the_analyze_command(analyst_client, log):
    page = import_(analyst_client, log)
    expected, result = analyse_logs([log], Options(), lambda *_: None), result_of("simulated")
    assert page.redirect_chain == [("/experiments/simulated/", 302)]
    assert (result.verdicts, result.users, result.monitoring) == (
        expected.verdicts,
        expected.users,
        expected.monitoring,
    )
    assert [row.ci for row in result.metrics] == [row.ci and pytest.approx(row.ci) for row in expected.metrics]
    assert Experiment.objects.get().split() == {"control": 1, "better": 1}
    assert b"satisfied" in analyst_client.get("/experiments/simulated/results/").content
    services.clear_away()
    assert list(Upload.root().iterdir()) == []


def test_an_interleaving_log_gets_the_verdict_of_the_analyze_command(analyst_client, tmp_path):
    contest = interleaved.Contest(scenario=Scenario(users=300))
    write_parquet(log := tmp_path / "log.parquet", [interleaved.simulate(contest, 1).events()])
    import_(analyst_client, log)
    result = result_of("simulated")
    expected = analyse_logs([log], Options(control=result.control), lambda *_: None)
    assert result.verdicts == expected.verdicts
    assert result.interleaving[0].ci == pytest.approx(expected.interleaving[0].ci)


def test_a_corrected_mapping_is_used_and_saved(analyst_client, own_log):
    press(analyst_client, own_log, "import", {"Intended share of old": 9})
    (click,) = [event for event in stored() if event["type"] == "click"]
    # Berlin is an hour ahead of UTC in January.
    assert (click["user_id"], click["position"]) == ("007", 1)
    assert click["timestamp"] == datetime(2026, 1, 5, 9, 0, 5, tzinfo=UTC)
    assert list(Experiment.objects.get().split().items()) == [("old", 9), ("new", 1)]
    assert mapping.load("ours").timezone == "Europe/Berlin"


def test_a_change_to_the_mapping_is_previewed_before_it_is_imported(analyst_client, own_log):
    press(analyst_client, own_log, "import", {"Time zone": "Asia/Tokyo"})
    assert (stored(), Upload.objects.get().mapping.timezone) == ([], "Asia/Tokyo")


@pytest.mark.parametrize(
    ("action", "changes", "words"),
    [
        ("import", {"Stop (UTC)": "2020-01-01T00:00"}, b"The stop must come after the start"),
        ("import", {"Intended share of old": 0}, b"greater than or equal"),
        ("apply", {"Encoding": "klingon"}, b"is not an encoding"),
        ("apply", {"Fixed values": "colour = red"}, b"is not a field"),
    ],
)
def test_bad_choices_are_explained(analyst_client, own_log, action, changes, words):
    assert words in press(analyst_client, own_log, action, changes).content
    assert stored() == []


def test_the_same_content_again_changes_nothing(analyst_client, log):
    import_(analyst_client, log)
    before = store.current(), refresh_of(Experiment.objects.get()).latest
    page = import_(analyst_client, log.rename(log.with_name("other.parquet")))
    assert b"imported before" in page.content
    assert (store.current(), refresh_of(Experiment.objects.get()).latest, Import.objects.count()) == (*before, 1)


def test_undo_leaves_nothing_and_the_experiment_can_be_defined_anew(analyst_client, own_log, tmp_path, settings):
    press(analyst_client, own_log, "import")
    assert (RejectedEvents.objects.exists(), SampledEvent.objects.exists()) == (True, True)
    undo(analyst_client)
    assert (stored(), RejectedEvents.objects.count(), SampledEvent.objects.count()) == ([], 0, 0)
    assert [path.name for path in Path(settings.EVENT_STORE).iterdir()] == ["_delta_log"]
    assert result_of("ranker").users == {"old": 0, "new": 0}
    assert AuditEntry.objects.filter(action__in=["import.create", "import.undo"], actor="analyst").count() == 2
    url = send(analyst_client, tmp_path / "own.csv")
    if Upload.objects.last().table is not None:
        press(analyst_client, url, "switch")
    press(analyst_client, url, "load", {"load": "ours"})
    press(analyst_client, url, "import", {"Control": 0})
    assert list(result_of("ranker").users.items()) == [("new", 1), ("old", 1)]


def test_a_per_user_table_gets_a_stored_result_once(analyst_client, tmp_path, monkeypatch):
    rows = [f"u{user},{'AB'[user % 2]},{int(user % 10 in (0, 1, 3))}" for user in range(1000)]
    (table := tmp_path / "users.csv").write_text("\n".join(["user_id,variant,bought", *rows]))
    page = import_(analyst_client, table)
    # One of each five users in A buys, and two of each five in B.
    assert page.context["result"].metrics[0].ci[0] < 0.2 < page.context["result"].metrics[0].ci[1]
    assert import_(analyst_client, table).redirect_chain == page.redirect_chain
    monkeypatch.setattr(boot, "ready", lambda: None)
    assert "users.csv" in CliRunner().invoke(imports, ["list"]).stdout
    assert "is undone" in CliRunner().invoke(imports, ["undo", str(Import.objects.get().pk)]).stdout
    assert "result" not in analyst_client.get(page.redirect_chain[0][0]).context


@pytest.mark.parametrize("content", [b"", b"\0\1\2", b"[{", b"PAR1", b"caf\xe9,b\n1,2\n"])
def test_an_unreadable_file_is_explained_and_can_be_discarded(analyst_client, tmp_path, content):
    (tmp_path / "bad").write_bytes(content)
    page = analyst_client.get(url := send(analyst_client, tmp_path / "bad"))
    assert b"notice bad" in page.content.split(b"<h1>")[1]
    assert str(tmp_path).encode() not in page.content
    analyst_client.post(f"{url}discard/")
    assert list(Upload.root().iterdir()) == []


def test_uploads_need_an_analyst_a_token_and_a_size_within_the_limit(signed_in, analyst_client, log, monkeypatch):
    strict = Client(enforce_csrf_checks=True)
    strict.force_login(User.objects.get(username="analyst"))
    for client in (signed_in("viewer"), strict):
        with log.open("rb") as file:
            assert client.post("/imports/upload/", {"files": file}).status_code == 403
    monkeypatch.setattr(receiving, "UPLOAD_BYTES", 1000)
    assert b"may be at most" in analyst_client.get(send(analyst_client, log)).content
    assert (Upload.objects.count(), list(Upload.root().glob("*"))) == (0, [])
