from django.db import connection
from django.test.utils import CaptureQueriesContext

from analysis.models import Decision, Refresh
from analysis.review import decisions
from assignment.allocation.services import pause
from assignment.models import Experiment
from tests.analysis.workspace.archive import draft, judged


def test_search_and_filters(analyst_client):
    judged("synonyms", "ship", "ship", "Helps <rare> queries", tags=["recall"], owner="analyst")
    boost = pause(judged("boost", "stop", "keep_running", comment="Ärger with C++ (tail)", tags=["recall-2"]), None)
    decisions.record(boost, None, choice="rerun", snapshot=None, replaces=1)
    judged("flat", "no_gain", hypothesis="Rare words matter")
    draft("mix", kind="interleaving")
    for query, keys in {
        "": "flat boost synonyms mix",
        "q=RARE": "flat synonyms",
        "q=rare+SYN": "synonyms",
        "q=ärger+c%2B%2B+(tail": "boost",
        "q=recall": "boost synonyms",
        "tag=recall": "synonyms",
        "tag=gone": "",
        "q=%00": "",
        "owner=analyst": "synonyms",
        "owner=(none)&status=running": "flat boost",
        "status=paused": "boost",
        "kind=interleaving": "mix",
        "verdict=stop": "boost",
        "decision=rerun": "boost",
        "decision=keep_running": "",
        "decision=(none)&page=x": "flat",
    }.items():
        found = analyst_client.get(f"/?{query}").context["rows"]
        assert [row.experiment.key for row in found] == keys.split(), query
    page = analyst_client.get("/?verdict=ship").text
    # The made-up result's primary metric gains 0.012.
    for text in ("Ship treatment:</strong> Helps &lt;rare&gt;", "+1.20 pts", 'value="ship" selected', "1 of 4"):
        assert text in page


def multiply(experiment, times):
    job, decision = Refresh.objects.get(pk=experiment.pk), experiment.decisions.get()
    row = Experiment.objects.filter(pk=experiment.pk).values().get() | {"id": None}
    copies = Experiment.objects.bulk_create(Experiment(**row | {"key": f"copy-{n}"}) for n in range(times))
    Refresh.objects.bulk_create(Refresh(experiment=each, headline_json=job.headline_json) for each in copies)
    made = {name: getattr(decision, name) for name in ("number", "choice", "variant", "takeaway")}
    Decision.objects.bulk_create(Decision(experiment=each, **made) for each in copies)


def test_500_experiments_take_no_more_queries_than_one(analyst_client):
    def load():
        with CaptureQueriesContext(connection) as queries:
            page = analyst_client.get("/?q=helps&verdict=ship&decision=ship&tag=recall").text
        assert not any("analysis_snapshot" in query["sql"] for query in queries)
        return len(queries), page

    first = judged("first", "ship", "ship", "Helps", tags=["recall"], owner="analyst")
    few, _ = load()
    multiply(first, 499)
    many, page = load()
    assert many <= few
    assert "Page 1 of 10" in page
    assert "tag=recall&amp;page=2" in page
