from django.apps import AppConfig


class TiebreakConfig(AppConfig):
    name = "tiebreak"

    def ready(self) -> None:
        # Shared tasks are sent through whichever Celery app exists.
        import tiebreak.celery  # noqa: F401
