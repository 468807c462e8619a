from celery import shared_task
from django.utils import timezone

from analysis import jobs, refresh, schedule
from analysis.data_health import services as data_health
from analysis.exports import services as exports
from analysis.models import DataHealth, Evaluation, Export, Job, Profiling, Refresh, Undo, Upload
from analysis.offline.pages import services as evaluations
from analysis.offline.pages import work as evaluating
from analysis.planning import profiling
from analysis.review import weeks
from analysis.uploads import services as uploads
from analysis.uploads import undoing, work
from analysis.validation import tasks as validation
from ingest import importing


@shared_task
def refresh_experiment(experiment_id: int) -> None:
    refresh.run_due(experiment_id)


@shared_task
def profile_history(job_id: int) -> None:
    jobs.run(Profiling, job_id, profiling.make_profile)


@shared_task
def measure_data(job_id: int) -> None:
    jobs.run(DataHealth, job_id, data_health.make_report)


@shared_task
def export_users(job_id: int) -> None:
    jobs.run(Export, job_id, exports.make_export)


@shared_task
def run_upload(upload_id: int) -> None:
    jobs.run(Upload, upload_id, work.run)


@shared_task
def run_evaluation(evaluation_id: int) -> None:
    jobs.run(Evaluation, evaluation_id, evaluating.run)


@shared_task
def undo_import(import_id: int) -> None:
    jobs.run(Undo, import_id, undoing.run)


@shared_task
def sweep() -> None:
    """Wake a worker for all that is due, whether it is new, was dropped or is to be tried again."""
    try:
        profiling.forget_unused()
        exports.remove_expired()
        importing.settle()
        uploads.clear_away()
        evaluations.clear_away()
        schedule.ask_for_refreshes()
        data_health.ask_if_changed()
        weeks.freeze(timezone.now())
    finally:
        _wake_due(Undo, undoing.TASK)
        _wake_due(Upload, uploads.TASK)
        _wake_due(Refresh, refresh.TASK)
        _wake_due(Profiling, profiling.TASK)
        _wake_due(Evaluation, evaluations.TASK)
        _wake_due(Export, exports.TASK)
        _wake_due(DataHealth, data_health.TASK)
        validation.sweep()


def _wake_due(kind: type[Job], task: str) -> None:
    jobs.record_crashes(kind)
    for job in jobs.due(kind):
        jobs.wake(task, job)
