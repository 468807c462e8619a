from celery import shared_task

from analysis import jobs, refresh, schedule
from analysis.models import Job, Profiling, Refresh
from analysis.planning import profiling
from analysis.validation import tasks as validation


@shared_task
def refresh_experiment(experiment_id: int) -> None:
    jobs.run(Refresh, experiment_id, refresh.take_snapshot)


@shared_task
def profile_history(job_id: int) -> None:
    jobs.run(Profiling, job_id, profiling.make_profile)


@shared_task
def sweep() -> None:
    """Wake a worker for all that is due, whether it is new, was dropped or is to be tried again."""
    try:
        profiling.forget_unused()
        schedule.ask_for_refreshes()
    finally:
        _wake_due(Refresh, refresh.TASK)
        _wake_due(Profiling, profiling.TASK)
        validation.sweep()


def _wake_due(kind: type[Job], task: str) -> None:
    jobs.record_crashes(kind)
    for job in jobs.due(kind):
        jobs.wake(task, job)
