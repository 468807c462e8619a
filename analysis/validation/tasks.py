from celery import shared_task

from analysis import jobs
from analysis.models.validation import MetricChecks
from analysis.validation import services


@shared_task
def check_metrics(job_id: int) -> None:
    jobs.run(MetricChecks, job_id, services.make_report)


def sweep() -> None:
    jobs.record_crashes(MetricChecks)
    for job in jobs.due(MetricChecks):
        jobs.wake(services.TASK, job)
