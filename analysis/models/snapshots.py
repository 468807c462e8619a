import msgspec
from django.db import models
from django.utils import timezone

from analysis.models.job import Job
from analysis.result import Result
from analysis.review.headline import Headline
from assignment.append_only import AppendOnly
from assignment.models import Experiment


class Snapshot(AppendOnly):
    """A result, with all that it takes to compute it again."""

    experiment = models.ForeignKey(Experiment, models.PROTECT, related_name="snapshots")
    # The number of the last request for a refresh that this serves.
    request = models.PositiveBigIntegerField()
    phase = models.PositiveIntegerField(default=1)
    # JSON as text, since PostgreSQL's jsonb would reorder the variants. Both hold the metrics' definitions.
    result_json = models.TextField()
    plan_json = models.TextField()
    store_version = models.BigIntegerField(null=True, help_text="Null if the store was empty")
    cutoff = models.DateTimeField()
    code_version = models.CharField(max_length=100)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_snapshot_a_request", fields=["experiment", "request"])]

    def __str__(self) -> str:
        return f"Snapshot {self.pk}"

    def result(self) -> Result:
        return msgspec.json.decode(self.result_json, type=Result)


class Refresh(Job):
    """The job that makes an experiment's snapshots, with what the schedule needs to know of the latest."""

    experiment = models.OneToOneField(Experiment, models.CASCADE, primary_key=True, related_name="refresh")
    latest = models.OneToOneField(Snapshot, models.PROTECT, null=True, related_name="+")
    # The latest snapshot's `Headline`. Blank before the first.
    headline_json = models.TextField(blank=True)
    # When the latest snapshot was last known to be up to date, and with which version of the store.
    checked_at = models.DateTimeField(null=True)
    checked_version = models.BigIntegerField(null=True)
    # The experiment's `updated_at` as the latest snapshot saw it.
    seen_update = models.DateTimeField(null=True)
    has_effects = models.BooleanField(default=False)
    has_open_sessions = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"Refresh of experiment {self.pk}"

    def headline(self) -> Headline | None:
        return msgspec.json.decode(self.headline_json, type=Headline) if self.headline_json else None
