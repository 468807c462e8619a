"""Made-up experiments with results, decisions and comments."""

from django.utils import timezone

from analysis.models import Refresh
from analysis.refresh import save_snapshot
from analysis.review import decisions
from assignment import comments, services
from tests.analysis.results import result
from tests.assignment.bodies import body

ARMS = [{"key": "control", "weight": 50}, {"key": "treatment", "weight": 50}]


def draft(key="ranker", **changes):
    return services.create_experiment(body(key=key, variants=ARMS) | changes, None)


def judged(key, verdict, choice=None, takeaway="", comment="", **changes):
    experiment = services.start_experiment(draft(key, **changes), None)
    job = Refresh.objects.create(experiment=experiment)
    save_snapshot(job, experiment.analysis_plan(), result(decision=verdict), timezone.now(), None)
    if choice:
        made = {"choice": choice, "variant": "treatment" if choice == "ship" else "", "takeaway": takeaway}
        decisions.record(experiment, None, snapshot=experiment.snapshots.get(), why="Agreed.", **made)
    if comment:
        comments.add_comment(experiment, {"text": comment}, None)
    return experiment
