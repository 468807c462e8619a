from celery import shared_task

from ingest import inbox, rejections, upkeep


@shared_task
def drain_inbox() -> None:
    inbox.drain(wait=False)


@shared_task
def tidy_store() -> None:
    rejections.expire()
    upkeep.tidy()
