"""The Celery app."""

from celery import Celery
from kombu.transport import TRANSPORT_ALIASES

TRANSPORT_ALIASES["sqlite"] = "tiebreak.broker:Transport"

app = Celery("tiebreak")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
app.set_default()


def waiting(queue: str) -> int:
    """How many messages no worker has taken yet. This creates the queue if it is missing."""
    with app.pool.acquire(block=True) as connection:
        return app.amqp.queues[queue].bind(connection.default_channel).queue_declare().message_count
