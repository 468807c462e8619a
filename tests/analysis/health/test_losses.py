"""Logs in which `ltr` satisfies 60% of its users and `prod` 40%, by construction, each with one fault."""

import json

import pytest

from analysis.files.logs import analyse_logs
from analysis.files.options import Options, choose_split
from analysis.health.live import with_losses
from analysis.pipeline import analyse_events
from assignment.plan import Plan
from ingest import inbox
from ingest.errors import InputError
from ingest.mapping import Mapping
from tests.analysis.live_experiment import ago, refreshed, send, started
from tests.analysis.logs import as_files, click, search
from tests.ingest.events import event


def log(control="prod", users=1200, **of_top_clicks):
    """Half of ltr's clicks are on the top result, and none of the control's."""
    for user in range(users):
        variant, tenth = (control, "ltr")[user % 2], user // 2 % 10
        yield search(user, 0, "s", "shoes", experiment="e", variant=variant)
        if tenth < (6 if variant == "ltr" else 4):
            top = of_top_clicks if variant == "ltr" and tenth < 3 else {}
            yield click(user, 5, "s", position=2, dwell_seconds=60) | top


def of_file(events, folder, **options):
    (folder / "log.jsonl").write_text("\n".join(map(json.dumps, events)))
    return analyse_logs([folder / "log.jsonl"], Options(**options), lambda *_: None)


def failed(result):
    return {check.check for check in result.health if not check.passed}


@pytest.mark.parametrize(
    ("primary", "decision", "check"),
    [("satisfied_click_rate", "ship", "zero_positions"), ("mean_reciprocal_rank", "keep_running", "positions")],
)
def test_clicks_at_position_zero_still_count(tmp_path, primary, decision, check):
    plan = Plan(experiment="e", split={"prod": 1, "ltr": 1}, primary_metric=primary)
    result = analyse_events(as_files(list(log(position=0)), tmp_path), plan)
    satisfied = next(row for row in result.metrics if row.metric == "satisfied_click_rate")
    assert satisfied.delta == pytest.approx(0.2)
    assert (result.verdicts["ltr"].decision, failed(result)) == (decision, {check})


@pytest.mark.parametrize("fault", [{"position": -1}, {"dwell_seconds": -1}, {"timestamp": "soon"}])
def test_rejected_clicks_withhold_the_verdict_though_they_are_few_of_the_rows(tmp_path, fault):
    others = [event("scroll", value=number) for number in range(20_000)]
    verdict = of_file([*log(**fault), *others], tmp_path).verdicts["ltr"]
    assert verdict.decision == "keep_running"
    assert "30% of the click events (180)" in verdict.reason


@pytest.mark.parametrize(("junk", "decision"), [(50, "ship"), (200, "keep_running")])
def test_rows_of_no_type_count_against_all_rows(tmp_path, junk, decision):
    assert of_file([*log(), *[{}] * junk], tmp_path).verdicts["ltr"].decision == decision


def test_a_log_with_no_searches_names_its_types(tmp_path):
    events = [each | {"type": each["type"].replace("search", "lookup")} for each in log()]
    assert "'lookup' (1,200), 'click' (600)" in of_file(events, tmp_path).verdicts["ltr"].reason


@pytest.mark.parametrize("name", ["prod", "Production", "incumbent", "v1_control", "my-baseline"])
def test_usual_names_of_a_control(name):
    assert next(iter(choose_split(["ltr", name], Options()))) == name


def test_only_a_guessed_control_is_owned_up_to(tmp_path):
    assert "--control v1" in of_file(log("v1"), tmp_path).verdicts["v1"].reason
    assert "guess" not in of_file(log("v1"), tmp_path, control="v1").verdicts["ltr"].reason
    assert "guess" not in of_file(log(), tmp_path).verdicts["ltr"].reason


@pytest.mark.django_db
def test_older_events_do_not_hide_a_live_loss():
    experiment = started()
    send(range(100, 6100), key="earlier", when=ago(days=40))
    send()
    inbox.accept([event("click", search_id="s", doc_id="d", dwell_seconds=-1)] * 14)
    result = with_losses(refreshed(experiment).latest.result(), experiment.analysis_plan())
    assert {"lost_events", "rejected_events"} <= failed(result)
    assert "50% of the click events (14)" in result.verdicts["bm25"].reason


def test_a_finished_log_is_not_said_to_be_running(tmp_path):
    """With so few users the win is clear, but the intervals are approximate."""
    verdict = of_file(log(users=180), tmp_path).verdicts["ltr"]
    assert verdict.decision == "keep_running"
    assert verdict.reason.endswith("test again with more users.")


def test_a_file_counted_from_zero_is_refused_until_it_says_so(tmp_path):
    with pytest.raises(InputError, match="--position-base"):
        of_file(log(position=0), tmp_path)
    assert of_file(log(position=0), tmp_path, mapping=Mapping(position_base=0)).verdicts["ltr"].decision == "ship"
