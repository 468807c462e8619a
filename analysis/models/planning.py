import msgspec
from django.db import models

from analysis.models.job import Job
from analysis.planning.profile import Profile


class Profiling(Job):
    """The job that profiles the history for one set of metrics and trigger, and its latest outcome."""

    digest = models.CharField(max_length=64, unique=True)
    plan_json = models.TextField()
    trigger_rate = models.FloatField(null=True)
    # JSON's null if there was too little history.
    profile_json = models.TextField(default="null")
    store_version = models.BigIntegerField(null=True)
    checked_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"Profiling {self.pk}"

    def profile(self) -> Profile | None:
        return msgspec.json.decode(self.profile_json, type=Profile | None)
