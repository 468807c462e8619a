from celery import shared_task

from analysis import jobs, refresh, schedule
from analysis.models import Refresh


@shared_task
def refresh_experiment(experiment_id: int) -> None:
    jobs.run(Refresh, experiment_id, refresh.take_snapshot)


@shared_task
def sweep() -> None:
    """Wake a worker for all that is due, whether it is new, was dropped or is to be tried again."""
    jobs.record_crashes(Refresh)
    try:
        schedule.ask_for_refreshes()
    finally:
        for job in jobs.due(Refresh):
            jobs.wake(refresh.TASK, job)
