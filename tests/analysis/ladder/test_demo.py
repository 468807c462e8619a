from analysis.ladder.climb import Climb
from analysis.models import RankingChange
from assignment.services import create_experiment
from tiebreak.demo.ladder import add_ladder
from tiebreak.demo.stories import INTERLEAVING, WIN


def test_the_demo_s_better_ranker_passes_both_offline_rungs(db):
    mixed = create_experiment(INTERLEAVING.definition(), None)
    test = create_experiment(WIN.definition(), None, follows=mixed)
    add_ladder()
    add_ladder()
    judged, logs, interleaving, top = Climb(RankingChange.objects.get()).readings.values()
    assert (judged.call, logs.call) == ("better", "better"), (judged.reason, logs.reason)
    assert (interleaving.source, top.source) == (mixed, test)
