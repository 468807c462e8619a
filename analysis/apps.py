from django.apps import AppConfig


class AnalysisConfig(AppConfig):
    name = "analysis"

    def ready(self) -> None:
        from analysis import signals
        from analysis.alerts import digest, findings

        signals.snapshot_saved.connect(findings.on_snapshot)
        signals.week_frozen.connect(digest.on_frozen_week)
