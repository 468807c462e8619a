import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from accounts.models import AuditEntry
from analysis import tasks
from analysis.models import Evaluation, RankingChange
from ingest.importing import import_files
from tiebreak.simulator.interleaved import Contest, simulate
from tiebreak.simulator.logs import write_parquet
from tiebreak.simulator.scenario import Scenario, Traffic

QUERIES = range(40)


@pytest.fixture
def run(analyst_client, settings, tmp_path, django_capture_on_commit_callbacks):
    settings.SCRATCH_DIR = tmp_path / "scratch"

    def send(tool, query="", **fields):
        reply = analyst_client.post(f"/ladder/evaluations/new/{tool}/run/{query}", fields)
        if reply.status_code != 302:
            return reply
        assert "Waiting for a worker" in analyst_client.get(reply.url).text
        with django_capture_on_commit_callbacks(execute=True):
            tasks.run_evaluation(Evaluation.objects.first().pk)
        return analyst_client.get(reply.url)

    yield send
    assert not list(Evaluation.root().glob("*"))


def file(name, lines):
    return SimpleUploadedFile(name, "\n".join(lines).encode())


def judged_files():
    """The one relevant document is second for the baseline. The candidate puts it first for every other query."""

    def lists(name, first):
        return file(name, (f"{q} Q0 {doc} {at + 1} {2 - at} x" for q in QUERIES for at, doc in enumerate(first(q))))

    return {
        "qrels": file("qrels.txt", (f"{q} 0 {doc} {int(doc == 'a')}" for q in QUERIES for doc in "ab")),
        "baseline": lists("old.run", lambda q: "ba"),
        "candidates": [lists("new.run", lambda q: "ab" if q % 2 else "ba")],
        "k": 10,
    }


def test_judged_runs_reach_the_page_the_ladder_the_planner_and_the_api(run, analyst_client, signed_in, api):
    change = RankingChange.objects.create(name="idea")
    page = run("judged", f"?change={change.pk}", metric="RR", **judged_files())
    evaluation = change.steps.get().evaluation
    ((_, query),) = page.context["plans"]
    form = analyst_client.get(f"/new/?{query}")
    assert query == "trigger=rankings&trigger_rate=0.5"
    assert form.context["form"]["trigger_kind"].value() == "rankings"
    assert 'value="0.5"' in form.text
    # Half of the queries go from a reciprocal rank of 1/2 to 1.
    report = api("admin").get(f"/api/v1/evaluations/{evaluation.pk}/report").json()
    assert report["metrics"][0]["delta"] == pytest.approx(0.25)
    assert AuditEntry.objects.get(action="evaluation.run").actor == "analyst"
    viewer, address = signed_in("viewer"), evaluation.get_absolute_url()
    assert ">Better<" in viewer.get(address).text
    assert "40 and 40 queries" in page.text
    assert ">Better<" in viewer.get("/ladder/evaluations/").text
    assert b">Better<" in viewer.get(f"{address}report.html").getvalue()
    assert viewer.post(f"{address}delete/").status_code == 403
    assert viewer.post("/ladder/evaluations/new/clicks/run/", {"model": "pbm"}).status_code == 403
    analyst_client.post(f"{address}delete/")
    assert not change.steps.exists()


def test_bad_input_gets_its_cause(run, tmp_path):
    assert "Candidates:" in run("judged", **judged_files() | {"candidates": []}).text
    assert "no stored events" in run("clicks", model="pbm").text
    columns = {"action": "item", "reward": "click", "propensity": "chance", "target": "missing"}
    page = run("choices", log=file("log.csv", ["item,click,chance", "a,1,0.5"]), **columns)
    assert "missing" in Evaluation.objects.first().problem
    assert "Try again" in page.text
    assert str(tmp_path) not in page.text


def test_a_log_of_choices(run):
    rows = ["item,click,p,new", *["a,1,0.5,1", "b,0,0.5,0"] * 200]
    page = run("choices", log=file("log.csv", rows), action="item", reward="click", propensity="p", target="new")
    # The new policy always shows a, which is always clicked.
    assert page.context["result"].metrics[0].value == pytest.approx(1)


def test_the_stored_events_give_qrels_and_score_a_run(run, analyst_client, tmp_path):
    scenario = Scenario(users=1_500, traffic=Traffic(history_days=0, returns_per_day=0.3, distinct_queries=16))
    events = simulate(Contest(scenario=scenario), 1).events()
    write_parquet(tmp_path / "log.parquet", [events])
    import_files([tmp_path / "log.parquet"])
    assert "Download the qrels" in run("clicks", model="pbm").text
    address = Evaluation.objects.first().get_absolute_url()
    qrels, texts = (analyst_client.get(f"{address}report.{kind}").getvalue() for kind in ("qrels", "jsonl"))
    lists = {row["query"]: row["results"] for row in events.select(["query", "results"]).to_pylist() if row["query"]}

    def ranked(name, step):
        rows = (f"{query},{doc},{at}" for query, docs in lists.items() for at, doc in enumerate(docs[::step], 1))
        return file(name, ["query,doc_id,rank", *rows])

    made = {"qrels": SimpleUploadedFile("c.qrels", qrels), "queries": SimpleUploadedFile("q.jsonl", texts)}
    judged = run("judged", baseline=ranked("old.csv", 1), candidates=[ranked("reversed.csv", -1)], k=10, **made)
    assert judged.context["result"].extra["derived_from_clicks"]
    assert judged.context["result"].metrics[0].delta < 0
    assert list(run("rankings", run=ranked("reversed.csv", -1)).context["result"].verdicts) == ["reversed"]
