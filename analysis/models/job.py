from typing import Literal

from django.db import models
from django.db.models import F, Q
from django.utils import timezone

State = Literal["idle", "queued", "running", "failed"]


class Job(models.Model):
    """Background work that can be asked for again and again. Written only through `analysis.jobs`."""

    # Requests are numbered. Work is due while `done` is behind `asked`, and one run serves all made before it began.
    asked = models.PositiveBigIntegerField(default=0)
    done = models.PositiveBigIntegerField(default=0)
    # Runs begun since the last success, and the time before which no other begins.
    attempts = models.PositiveIntegerField(default=0)
    not_before = models.DateTimeField(default=timezone.now)
    progress = models.FloatField(default=0)
    step = models.TextField(blank=True)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True
        constraints = [models.CheckConstraint(name="%(class)s_done_was_asked", condition=Q(done__lte=F("asked")))]

    @property
    def state(self) -> State:
        if self.done == self.asked:
            return "idle"
        if self.error:
            return "failed"
        return "running" if self.step else "queued"
