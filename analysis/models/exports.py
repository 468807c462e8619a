from pathlib import Path
from uuid import uuid4

from django.conf import settings
from django.db import models

from analysis.models.job import Job
from analysis.models.snapshots import Snapshot


class Export(Job):
    """The job that writes one snapshot's per-user sums to a file, which is kept until it expires."""

    snapshot = models.ForeignKey(Snapshot, models.CASCADE, related_name="exports")
    format = models.CharField(max_length=10)
    # Unlike the id, this is never used again, even after the database is restored.
    token = models.UUIDField(default=uuid4, editable=False)
    size = models.PositiveBigIntegerField(null=True, help_text="In bytes, once it is written")
    expires_at = models.DateTimeField()

    class Meta:
        constraints = [
            *Job.Meta.constraints,
            models.UniqueConstraint(name="one_export_a_snapshot_and_format", fields=["snapshot", "format"]),
        ]

    def __str__(self) -> str:
        return f"Export {self.pk}"

    @property
    def path(self) -> Path:
        return Path(settings.EXPORT_DIR) / f"{self.token}.{self.format}"

    @property
    def ready(self) -> bool:
        return self.state == "idle" and self.path.exists()
