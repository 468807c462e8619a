from django.apps import AppConfig
from django.core import checks

from analysis.review.checks import time_zone


class AnalysisConfig(AppConfig):
    name = "analysis"

    def ready(self) -> None:
        from analysis import signals
        from analysis.alerts import digest, findings

        checks.register(time_zone)
        signals.snapshot_saved.connect(findings.on_snapshot)
        signals.week_frozen.connect(digest.on_frozen_week)
