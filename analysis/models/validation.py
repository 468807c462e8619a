import msgspec
from django.db import models

from analysis.models.job import Job
from analysis.validation.report import Report


class MetricChecks(Job):
    """The one job that checks the metrics on stored events, with its latest report."""

    report_json = models.TextField(blank=True)

    def __str__(self) -> str:
        return "The metric checks"

    def report(self) -> Report | None:
        return msgspec.json.decode(self.report_json, type=Report) if self.report_json else None
