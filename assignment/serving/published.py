"""The definitions in each form that is served, held in memory so that no call needs a query."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import msgspec
from django.db import transaction
from django.db.models.signals import post_save
from django.dispatch import receiver

from accounts.cache import Live
from accounts.replies import Tagged
from assignment import running
from assignment.models import Revision
from assignment.serving import growthbook
from tiebreak_sdk import Definitions


class Published:
    def __init__(self, document: Mapping[str, Any]) -> None:
        self._document = document
        self.definitions = Definitions(document)

    @cached_property
    def for_sdk(self) -> Tagged:
        return Tagged(msgspec.json.encode(self._document))

    @cached_property
    def for_growthbook(self) -> Tagged:
        return Tagged(msgspec.json.encode(growthbook.payload(self._document)))


published = Live(lambda: Published(running.document()), revision=lambda: list(Revision.objects.values_list("at")))


@receiver(post_save, sender=Revision)
def _changed_here(**_: Any) -> None:
    transaction.on_commit(published.invalidate)
