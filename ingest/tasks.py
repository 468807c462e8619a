from celery import shared_task

from ingest import inbox


@shared_task
def drain_inbox() -> None:
    inbox.drain(wait=False)
