"""Rows that are a record: once written, they can be neither changed nor deleted."""

from typing import Any, NoReturn

from django.db import models


class AppendOnlyError(Exception):
    def __init__(self, model: type[models.Model], verb: str) -> None:
        super().__init__(f"A {model._meta.verbose_name} cannot be {verb}.")


class _Rows(models.QuerySet):
    def update(self, **changes: Any) -> NoReturn:
        raise AppendOnlyError(self.model, "changed")

    def delete(self) -> NoReturn:
        raise AppendOnlyError(self.model, "deleted")


class AppendOnly(models.Model):
    objects = _Rows.as_manager()

    class Meta:
        abstract = True

    def save(self, **options: Any) -> None:
        if not self._state.adding:
            raise AppendOnlyError(type(self), "changed")
        super().save(**options)

    def delete(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise AppendOnlyError(type(self), "deleted")
