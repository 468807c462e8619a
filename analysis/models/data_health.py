import msgspec
from django.db import models

from analysis.data_health.report import Report
from analysis.models.job import Job


class DataHealth(Job):
    """The one job that measures the stored events, with its latest report."""

    # JSON's null while there are no events.
    report_json = models.TextField(default="null")
    store_version = models.BigIntegerField(null=True)
    checked_at = models.DateTimeField(null=True)
    seconds = models.FloatField(default=0, help_text="How long the last report took")

    def __str__(self) -> str:
        return "The data health report"

    def report(self) -> Report | None:
        return msgspec.json.decode(self.report_json, type=Report | None)
