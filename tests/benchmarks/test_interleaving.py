import numpy as np
import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from analysis.interleaving.gather import gather_credit
from assignment.plan import Interleaving
from benchmarks.interleaving.cases import Cranfield, returning
from benchmarks.interleaving.command import ab_test, interleaving
from benchmarks.interleaving.rules import CLASSIC, DEFAULT, RULES, pairwise
from calibration.credit import Merged
from calibration.planner import stored
from tiebreak.simulator.browsing import Visits
from tiebreak.simulator.interleaved import RETURNING, Contest, simulate
from tiebreak.simulator.scenario import Scenario
from tiebreak_sdk.merging import merge


def credits(tmp_path, method, plain=False):
    """The product's moments of a log, and the same pages and satisfied clicks as the benchmark holds them."""
    contest = Contest(scenario=Scenario(users=150, traffic=RETURNING), interleaving=Interleaving(method))
    played, plan = simulate(contest, seed=0), replace(contest.plan(), plain=plain)
    [duel] = gather_credit(stored(played.events(), tmp_path), plan, None, 0, None, lambda done, step: None).duels
    return (
        duel.moments,
        Merged(played.corpus, played.pages.visits, played.pages.shown, played.teams),
        played.pages.clicks,
    )


def assert_equal(credit, moments, name):
    assert (credit.mean(), credit.var(ddof=1)) == pytest.approx((moments.mean(name), moments.joint(name, name)))


def test_the_default_rule_is_the_products(tmp_path):
    assert RULES[DEFAULT].method == Interleaving().method
    moments, merged, clicks = credits(tmp_path, RULES[DEFAULT].method)
    assert_equal(RULES[DEFAULT].credit(merged, clicks.satisfied), moments, "credit")


def test_classic_team_draft_counts_the_products_plain_wins(tmp_path):
    moments, merged, clicks = credits(tmp_path, "team_draft", plain=True)
    assert_equal(RULES[CLASSIC](merged, clicks), moments, "lead")


def test_pairwise_credit_is_the_products(tmp_path):
    moments, merged, clicks = credits(tmp_path, "pairwise_preference", plain=True)
    # The product shares one mark between the rankers, where the paper gives one and takes one.
    assert_equal(pairwise(merged, clicks.clicked) / 2, moments, "credit")


@pytest.mark.parametrize("name", [name for name, rule in RULES.items() if rule.method == "competitive_pairs"])
def test_blind_clicks_earn_nothing_over_all_the_coins(name):
    corpus = returning(10, np.random.default_rng(0)).corpus
    tosses = [(query, iter(np.binary_repr(coins, 5))) for query in range(20) for coins in range(32)]
    lists = [dict(enumerate(ranking[query].tolist() for ranking in corpus.rankings.values())) for query in range(20)]
    pages = [merge(lists[query], 10, lambda n, coins=coins: int(next(coins))) for query, coins in tosses]
    query, zeros = np.repeat(np.arange(20), 32), np.zeros(len(pages), int)
    teams = np.array([[-1 if team is None else team for team in page.teams] for page in pages])
    visits = Visits(np.arange(len(pages)), zeros, query, zeros, zeros)
    merged = Merged(corpus, visits, np.array([page.results for page in pages]), teams)
    credit = RULES[name].credit(merged, (np.random.default_rng(0).random((20, 10)) < 0.4)[query])
    assert credit.any()
    assert np.bincount(query, credit) == pytest.approx(0)


def test_the_ab_test_on_cranfield(public_data):
    # A separate calculation, straight from the three files, gives 13,316.
    case = Cranfield.read(public_data("cranfield")).reference(225, False, np.random.default_rng(0))
    assert ab_test(case) == pytest.approx(13_316, rel=1e-3)


def test_cranfield_is_skipped_when_absent(tmp_path):
    result = CliRunner().invoke(interleaving, [str(tmp_path), "--pairs", "1", "--searches", "1000"])
    assert (result.exit_code, "Skipping Cranfield" in result.output, DEFAULT in result.output) == (0, True, True)
