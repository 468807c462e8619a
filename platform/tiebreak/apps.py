from django.apps import AppConfig
from django.core import checks

from tiebreak.channels import check_channels


class TiebreakConfig(AppConfig):
    name = "tiebreak"

    def ready(self) -> None:
        # Shared tasks are sent through whichever Celery app exists.
        import tiebreak.celery  # noqa: F401

        checks.register(check_channels)
