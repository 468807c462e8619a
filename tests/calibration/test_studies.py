"""The quick form of the suite. With so few experiments it catches gross faults; `make calibrate` finds small ones."""

import pytest

from assignment.metrics import BUILT_IN, HEADLINE
from calibration.report import table
from calibration.studies import STUDIES
from calibration.studies.coverage import Coverage, PerSearchTest
from calibration.studies.decisions import GIVING_UP, Power
from calibration.studies.interleaving import NoPreference
from calibration.studies.looks import NoEffect
from calibration.suite import calibrate

# By the cost of one experiment. A wrong method needs enough of them to be rejected.
EXPERIMENTS = {Coverage: 100, PerSearchTest: 400, Power: 200, NoEffect: 40}


def experiments(study):
    if isinstance(study, NoPreference):
        return 30 if study.daily else 300
    return EXPERIMENTS.get(type(study), 25)


@pytest.mark.parametrize("study", STUDIES, ids=lambda study: study.title)
def test_the_claims_hold(study):
    [(_, findings)] = calibrate([study], experiments(study), seed=0)
    assert {finding.passed for finding in findings} == {True}, table(study.title, findings, 0)


def test_the_ranker_that_makes_people_give_up_looks_better_by_the_search():
    for metric in map(BUILT_IN.get, HEADLINE):
        assert (GIVING_UP.truth(metric, "user").delta > 0) == (metric.better == "higher")
    assert GIVING_UP.truth(BUILT_IN["session_success_rate"], "user").delta < 0
