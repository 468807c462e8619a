"""An interleaving result on the page, in the report and in the terminal."""

import io

import msgspec
import pytest
from django.utils import timezone
from rich.console import Console

from analysis.interleaving.result import Preference
from analysis.models import Refresh, Snapshot
from analysis.presentation.report import render_report
from analysis.presentation.summary import Summary
from analysis.presentation.terminal import print_result
from assignment.services import start_experiment
from tests.analysis.interleaved_results import ab_result, interleaved, preference
from tests.analysis.live_experiment import started

URL = "/experiments/ranker/results/"
RANKERS = [{"key": "old", "weight": 1}, {"key": "new", "weight": 1}]


def printed(result):
    console = Console(file=io.StringIO(), width=200)
    print_result(result, console)
    return console.file.getvalue()


def showing(experiment, result):
    snapshot = Snapshot.objects.create(
        experiment=experiment, request=1, result_json=msgspec.json.encode(result).decode(), cutoff=timezone.now()
    )
    Refresh.objects.update_or_create(experiment=experiment, defaults={"latest": snapshot})
    return experiment


@pytest.mark.parametrize("pair", [preference("new", "old", 0.06), preference("old", "new", -0.06)])
def test_the_incumbent_is_on_the_left_whichever_ranker_is_a(pair):
    """A lead of 0.06 is 53% to 47%, and 4,770 wins to 4,230."""
    [duel] = Summary(interleaved([pair])).contest.duels
    assert (duel.left[:2], duel.right[:2]) == (("old", 4_230), ("new", 4_770))
    effect = duel.effect
    assert (*duel.shares, effect.interval) == ("47.0%", "53.0%", "+4.0 to +8.0")
    assert (effect.trend[-1].delta, effect.trend[-1].ci) == (0.06, pytest.approx((0.04, 0.08)))
    assert duel.status == ("new preferred", "good")


def test_each_side_lists_its_own_queries_and_slots():
    contest = Summary(interleaved()).contest
    assert [(row.query, row.wins_a, row.wins_b) for row in contest.duels[0].left.queries] == [("boots", 25, 10)]
    assert contest.slots[0] == ("old", ["75.0%", "–", "50.0%"], "400")


@pytest.mark.parametrize("show", [printed, render_report])
def test_every_part_is_shown(show):
    text = show(interleaved())
    for part in ("53.0%", "+0.027", "p = 0.003", "40,000", "25,000", "75.0%", "exploratory", "long run", "assumption"):
        assert part in text
    assert "Draft the A/B test" not in text


def test_users_text_stays_text():
    name = "<i>[red]x"
    result = interleaved([preference(name, query="<img src=x>\x1b[2J")], {name: "ship"})
    page, text = render_report(result), printed(result)
    assert name not in page and "<img src=x>" not in page and "&lt;img src=x&gt;" in page
    assert name in text and "\x1b" not in text


def test_several_rankers_get_a_matrix_and_only_the_unbeaten_one_wins():
    pairs = [preference("new", "old", 0.06), preference("best", "old", 0.1), preference("new", "best", -0.04)]
    result = interleaved(pairs, {"new": "ship", "best": "ship"})
    contest = Summary(result).contest
    assert [lead and lead.delta for lead in dict(contest.matrix)["new"]] == ["+6.0 pts", None, "−4.0 pts"]
    assert contest.winners == ["best"]
    assert "over best" in render_report(result) and "Row's lead over" in printed(result)


def test_the_button_drafts_the_ab_test_whose_result_then_gives_the_saving(analyst_client):
    experiment = showing(started(kind="interleaving", variants=RANKERS), interleaved())
    page = analyst_client.get(URL).text
    assert 'name="winner" value="new"' in page
    assert "/aa/" not in page, "Lists that are merged elsewhere cannot be given an A/A run from here."
    analyst_client.post("/experiments/ranker/follow-up/", {"winner": "new"})
    showing(experiment.sequels.get(), ab_result(delta=0.012))
    assert "about 20 times the users" in analyst_client.get(URL).text


def test_an_invalid_result_offers_no_ab_test(analyst_client):
    showing(started(kind="interleaving", variants=RANKERS), interleaved(decisions={"new": "invalid"}))
    page = analyst_client.get(URL).text
    assert page.index("untrustworthy") < page.index("53.0%")
    assert "follow-up" not in page


def test_viewers_get_no_buttons(signed_in):
    showing(started(kind="interleaving", variants=RANKERS), interleaved())
    page = signed_in("viewer").get(URL).text
    assert "53.0%" in page and "<form" not in page


@pytest.mark.parametrize("show", [printed, render_report])
def test_a_pair_with_no_credit_says_why(show):
    nothing = dict.fromkeys(("delta_ab", "sign_test_p", "ci", "p_value", "preferred"))
    pair = Preference(a="old", b="new", impressions=9, wins_a=0, wins_b=0, ties=0, unavailable="no clicks", **nothing)
    text = show(interleaved([pair], {"new": "keep_running"}))
    assert "no clicks" in text.lower() and "Not available" in text and "each design needs" not in text


def test_with_no_events_the_page_asks_for_owners(analyst_client):
    started(kind="interleaving", variants=RANKERS)
    assert '"search_id": "s1", "teams": ["old", "new", null]' in analyst_client.get(URL).text


def test_health_offers_an_aa_run(analyst_client):
    draft = started(kind="interleaving", variants=RANKERS, started_at=None)
    showing(start_experiment(draft, None), interleaved())
    assert analyst_client.get(URL).text.count('action="/experiments/ranker/aa/"') == 1
