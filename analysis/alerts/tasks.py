from celery import shared_task

from analysis.alerts import outbox, silence


@shared_task
def send_alerts() -> None:
    try:
        silence.notice_silence()
    finally:
        outbox.deliver_due()
