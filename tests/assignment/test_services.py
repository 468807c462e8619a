from datetime import UTC, datetime

import pytest
from django.core.exceptions import ValidationError
from django.db import IntegrityError

from accounts.models import AuditEntry
from assignment import services
from assignment.metrics import BUILT_IN
from assignment.models import Experiment
from assignment.plan import Guardrail, Trigger
from tests.assignment.bodies import body, variants

pytestmark = pytest.mark.django_db


def create(**changes):
    return services.create_experiment(body(**changes), None)


def test_the_plan_has_the_real_bucket_counts_and_what_was_asked_for():
    experiment = create(
        variants=variants(1, 1, 1),
        guardrails=[{"metric": "latency_p95", "margin": 20}],
        trigger={"kind": "rankings", "k": 5},
        thresholds={"satisfied_seconds": 20},
        mde=0.02,
        planned_users=5000,
    )
    plan = services.start_experiment(experiment, None).analysis_plan()
    assert plan.split == {"v0": 3333, "v1": 3334, "v2": 3333}
    assert (plan.guardrails, plan.trigger) == ((Guardrail("latency_p95", 20),), Trigger("rankings", 5))
    assert (plan.thresholds.satisfied_seconds, plan.thresholds.session_gap_seconds) == (20, 1800)
    assert (plan.mde, plan.planned_users, plan.started_at) == (0.02, 5000, experiment.started_at)


def test_the_plan_keeps_its_metric_definitions_and_gains_the_stop():
    experiment = services.start_experiment(create(), None)
    assert BUILT_IN["return_rate"].description in experiment.frozen_plan
    assert experiment.analysis_plan().stopped_at is None
    assert services.stop_experiment(experiment, None).analysis_plan().stopped_at > experiment.started_at


def test_an_experiment_assigned_elsewhere_has_its_weights_and_dates():
    experiment = create(variants=variants(99_999, 1), started_at="2024-03-01", stopped_at="2024-03-15")
    plan = experiment.analysis_plan()
    assert (experiment.status, plan.split) == ("stopped", {"v0": 99_999, "v1": 1})
    assert plan.assigned_elsewhere
    assert not services.start_experiment(create(key="own"), None).analysis_plan().assigned_elsewhere
    assert (plan.started_at, plan.stopped_at) == (datetime(2024, 3, 1, tzinfo=UTC), datetime(2024, 3, 15, tzinfo=UTC))


def test_seeds_are_random_of_one_length_and_survive_a_rename():
    first, second = create(key="a"), create(key="b")
    seed = first.seed
    assert seed != second.seed
    assert len(seed) == len(second.seed) == 16
    assert services.update_experiment(first, {"key": "c", "traffic": 10}, None).seed == seed


def test_the_plan_cannot_change_after_the_start():
    experiment = services.start_experiment(create(), None)
    with pytest.raises(ValidationError, match="frozen") as caught:
        services.update_experiment(experiment, {"mde": 0.1, "started_at": "2024-01-01", "hypothesis": "x"}, None)
    assert list(caught.value.message_dict) == ["mde", "started_at"]
    assert services.update_experiment(experiment, body(hypothesis="New"), None).hypothesis == "New"


@pytest.mark.parametrize(
    "late_write",
    [
        services.start_experiment,
        services.delete_experiment,
        lambda experiment, actor: services.update_experiment(experiment, {"traffic": 5}, actor),
    ],
)
def test_a_write_that_lost_the_race_with_a_start_changes_nothing(late_write):
    stale = create()
    winner = services.start_experiment(Experiment.objects.get(), None)
    with pytest.raises(services.Conflict):
        late_write(stale, None)
    assert Experiment.objects.get().updated_at == winner.updated_at


def test_a_start_never_freezes_a_plan_that_was_edited_meanwhile():
    stale = create()
    services.update_experiment(Experiment.objects.get(), {"traffic": 5}, None)
    with pytest.raises(services.Conflict):
        services.start_experiment(stale, None)


def test_every_step_is_audited_with_a_snapshot():
    experiment = services.update_experiment(create(), {"traffic": 5}, None)
    services.stop_experiment(services.start_experiment(experiment, None), None)
    assert [(row.action, row.snapshot["status"], row.snapshot["traffic"]) for row in AuditEntry.objects.all()] == [
        ("experiment.create", "draft", 100),
        ("experiment.update", "draft", 5),
        ("experiment.start", "running", 5),
        ("experiment.stop", "stopped", 5),
    ]


def test_the_database_refuses_a_running_experiment_with_no_start():
    create()
    with pytest.raises(IntegrityError):
        Experiment.objects.update(status="running")
