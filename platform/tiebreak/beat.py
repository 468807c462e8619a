"""The scheduler of periodic tasks."""

from typing import Any

from celery import beat

from tiebreak.celery import waiting


class Scheduler(beat.Scheduler):
    """Skips a tick while its worker has work waiting, so that ticks do not pile up behind a long task."""

    def setup_schedule(self) -> None:
        self.merge_inplace(self.app.conf.beat_schedule)

    def apply_async(self, entry: beat.ScheduleEntry, *args: Any, **kwargs: Any) -> Any:
        queue = self.app.amqp.router.route({}, entry.task)["queue"]
        return None if waiting(queue.name) else super().apply_async(entry, *args, **kwargs)
