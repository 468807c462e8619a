import numpy as np
import pytest
from msgspec.structs import replace

from tiebreak.simulator.browsing import Visits, browse
from tiebreak.simulator.corpus import Corpus, Ranker, draw_corpus
from tiebreak.simulator.interleaved import RETURNING, Contest, simulate
from tiebreak.simulator.logs import records
from tiebreak.simulator.scenario import Scenario


def test_clicks_are_examination_times_attractiveness():
    size, attractiveness = 40_000, np.array([0.9, 0.2] * 5)
    corpus = Corpus(attractiveness[None, None], {"only": np.arange(10)[None]})
    zeros = np.zeros(size, int)
    visits = Visits(np.arange(size), zeros, zeros, zeros, np.ones(size))
    clicks = browse(corpus, visits, corpus.rankings["only"][zeros], np.random.default_rng(0), purchase=0.1)
    expected = attractiveness / np.arange(1, 11)
    # Four standard errors of a rate of one half.
    assert clicks.clicked.mean(axis=0) == pytest.approx(expected, abs=0.01)
    assert corpus.quality("only") == pytest.approx(expected.sum())
    assert ((clicks.dwell_ms >= 30_000) == clicks.satisfied).all()
    assert (clicks.purchase > 0).sum() == pytest.approx(0.1 * clicks.satisfied.sum(), rel=0.1)


def test_less_error_is_better_and_each_taste_has_its_ranker():
    rankers = [Ranker("sharp", error=0.6), Ranker("plain"), Ranker("one", leaning=1), Ranker("other", leaning=-1)]
    corpus = draw_corpus(1_000, rankers, np.random.default_rng(0), tastes=1)
    first, second = (corpus._replace(attractiveness=taste[None]) for taste in corpus.attractiveness)
    assert corpus.quality("sharp") > corpus.quality("plain")
    assert first.quality("one") > first.quality("other")
    assert second.quality("other") > second.quality("one")


def test_the_log_is_consistent_and_a_repeated_query_gets_the_same_page():
    scenario = Scenario(users=60, traffic=replace(RETURNING, favourite_query=0.8))
    events = records(simulate(Contest(scenario=scenario), seed=0).events())
    exposures, searches = ({e["search_id"]: e for e in events if e["type"] == kind} for kind in ("exposure", "search"))
    pages = {}
    for key, search in searches.items():
        exposure = exposures[key]
        assert pages.setdefault((search["user_id"], search["query"]), search["results"]) == exposure["results"]
        owned = zip(exposure["results"], exposure["teams"], strict=True)
        assert all(result in exposure["rankings"][team] for result, team in owned if team)
    assert len(pages) < 0.7 * len(searches)
    clicks = [event for event in events if event["type"] == "click"]
    assert {searches[e["search_id"]]["results"][e["position"] - 1] == e["doc_id"] for e in clicks} == {True}
