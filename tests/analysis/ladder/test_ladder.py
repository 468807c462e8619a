import pytest

from accounts.models import AuditEntry
from analysis.ladder import services
from analysis.ladder.agreement import Record, disagreements, track_record
from analysis.ladder.climb import Climb, changes_of, with_steps
from analysis.models import Evaluation, RankingChange, Rung
from analysis.offline.pages.work import keeping
from analysis.offline.report import Finding, Report
from analysis.review import decisions
from assignment import sequels
from assignment.models import Experiment
from assignment.services import stop_experiment
from ingest.errors import InputError
from tests.analysis.review.made import draft, running

pytestmark = pytest.mark.django_db


def evaluated(tool="judged", **outcomes):
    evaluation = Evaluation.objects.create(tool=tool)
    verdicts = {name: Finding(outcome, "Because.") for name, outcome in outcomes.items()}
    figures = {name: {"trigger_rate": 0.25, "correlation": -0.1} for name in outcomes}
    keeping(evaluation, Report(kind="judged", title="Runs", verdicts=verdicts, extra={"comparisons": figures}))()
    return Evaluation.objects.get(pk=evaluation.pk)


def climbed(name, *sources):
    change = services.save(RankingChange(name=name), None)
    for source in sources:
        services.attach(change, source, None)
    return change


def test_the_track_record_counts_finished_tests_once():
    cases = [
        *[("better", "ship"), ("worse", "no_gain"), ("worse", "stop")],
        *[("better", "no_gain"), ("better", "stop"), ("worse", "ship"), ("unclear", "ship")],
        *[("better", "invalid"), ("better", "keep_running"), ("unsupported", "ship")],
    ]
    for number, (outcome, verdict) in enumerate(cases):
        climbed(f"c{number}", evaluated(new=outcome), running(f"t{number}", verdict))
    climbed("the same test again", evaluated(new="better"), Experiment.objects.get(key="t0"))

    judged, logs, _ = track_record(map(Climb, with_steps()))

    # Counted by hand from the cases.
    assert judged == Record(Rung.JUDGED, right=3, false_hopes=2, false_alarms=1, no_call=1)
    assert (judged.too_few, logs.calls, logs.too_few) == (False, 0, True)


@pytest.mark.parametrize(
    ("outcome", "verdict", "said"),
    [
        ("better", "no_gain", ["The judged queries rate it better, but the A/B test found no gain."]),
        ("worse", "ship", ["The judged queries rate it worse, but it won the A/B test."]),
        *[(outcome, verdict, []) for outcome, verdict in [("unclear", "ship"), ("better", "invalid")]],
        ("worse", "no_gain", []),
    ],
)
def test_disagreements(outcome, verdict, said):
    climb = Climb(climbed("c", evaluated(new=outcome), running("t", verdict)))
    assert [each.what for each in disagreements(climb.readings)] == said


def test_only_the_ranker_s_own_follow_up_joins():
    mixed = draft("mixed", ("old", "a", "b"), kind="interleaving", interleaving={"method": "team_draft"})
    change = climbed("c")
    services.attach(change, mixed, None, "a")
    other = sequels.draft_follow_up(mixed, "b", None)
    assert Rung.TEST not in Climb(change).readings
    own = sequels.draft_follow_up(mixed, "a", None)
    assert Climb(change).readings[Rung.TEST].source == own
    assert (changes_of(own), changes_of(other)) == ([change], [])


def test_an_aa_run_never_joins():
    mixed = draft("mixed", kind="interleaving")
    change, aa = climbed("c", mixed), sequels.start_aa_run(mixed, None)
    assert (list(Climb(change).readings), changes_of(aa)) == ([Rung.INTERLEAVING], [])
    with pytest.raises(InputError):
        services.attach(change, aa, None)


def test_the_next_step_follows_the_highest_rung():
    assert Climb(climbed("new")).next.place == Rung.JUDGED
    assert Climb(climbed("skipped one", evaluated("rankings", new="better"))).next.place == Rung.INTERLEAVING
    assert Climb(climbed("bad", evaluated(new="worse"))).next.place == "decision"
    assert Climb(climbed("several", evaluated(a="better", b="worse"))).next.place == Rung.JUDGED
    early = Climb(climbed("cut short", stop_experiment(running("early"), None)))
    assert (early.next.place, early.readings[Rung.TEST].call) == (Rung.TEST, "void")
    change = climbed("won", test := running("t", "ship"))
    assert Climb(change).next.place == "decision"
    decisions.record(test, None, choice="ship", variant="treatment", snapshot=test.snapshots.get())
    assert (Climb(change).next, Climb(change).ending.words) == (None, "Shipped")


def test_an_analyst_climbs_and_a_viewer_reads(signed_in):
    analyst, viewer, judged = signed_in("analyst"), signed_in("viewer"), evaluated(a="worse", b="better")
    page = analyst.post("/ladder/new/", {"name": "<b>Bold</b> idea"}).url
    assert "has this name already" in analyst.post("/ladder/new/", {"name": "<B>bold</b> IDEA"}).text
    analyst.post(f"{page}judged/attach/", {"source": f"{judged.pk}:b"})
    drafts = {analyst.post(f"{page}interleaving/draft/").url for _ in range(2)}
    (form,) = drafts
    assert form.endswith("trigger_rate=0.25&correlation=0")
    assert 'value="0.25"' in analyst.get(form).text
    assert analyst.post(f"{page}test/draft/").status_code == 302
    test = Experiment.objects.get(kind="ab")
    assert page in viewer.get(f"/experiments/{test.key}/ladders/").text
    for address in (page, "/ladder/"):
        shown = viewer.get(address).text
        assert "&lt;b&gt;Bold" in shown
        assert ">Better<" in shown
    for action in ("edit", "delete", "drop", "judged/attach", "judged/detach", "test/draft"):
        assert viewer.post(f"{page}{action}/").status_code == 403
    analyst.post(f"{page}drop/", {"why": "Too slow."})
    assert "Too slow." in analyst.get(page).text
    analyst.post(f"{page}judged/detach/")
    analyst.post(f"{page}delete/")
    actions = AuditEntry.objects.filter(action__startswith="ladder.").order_by("id").values_list("action", flat=True)
    assert [each[7:] for each in actions] == ["create", "attach", "attach", "attach", "drop", "detach", "delete"]
    assert Experiment.objects.count() == 2
