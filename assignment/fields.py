"""The parts of a form that only collects text, and leaves a definition's validation to judge it."""

import json
from collections.abc import Callable
from copy import copy
from typing import Any, TypeVar

from django import forms
from django.core.exceptions import ValidationError

from assignment.writes import Conflict, Stale

T = TypeVar("T")


class NumberField(forms.CharField):
    def __init__(self, label: str, help_text: str = "", placeholder: str = "") -> None:
        widget = forms.TextInput({"inputmode": "decimal", "placeholder": placeholder, "autocomplete": "off"})
        super().__init__(label=label, help_text=help_text, required=False, widget=widget)

    def prepare_value(self, value: Any) -> Any:
        return int(value) if isinstance(value, float) and value.is_integer() else value


class JsonField(forms.CharField):
    def __init__(self, label: str, example: str) -> None:
        widget = forms.TextInput({"placeholder": f"Optional: {example}", "spellcheck": "false"})
        super().__init__(label=label, required=False, widget=widget)
        self.example = example

    def clean(self, value: Any) -> Any:
        try:
            return json.loads(super().clean(value) or "{}")
        except (ValueError, RecursionError):
            raise ValidationError(f"Should be JSON with double quotes, such as {self.example}.") from None


def text(label: str, help_text: str = "", **attrs: str) -> forms.CharField:
    return forms.CharField(label=label, help_text=help_text, required=False, widget=forms.TextInput(attrs))


def moment(label: str) -> forms.CharField:
    return forms.CharField(label=label, required=False, widget=forms.TextInput({"type": "datetime-local"}))


def choice(label: str, choices: list[tuple[str, str]], help_text: str = "") -> forms.CharField:
    return forms.CharField(label=label, help_text=help_text, required=False, widget=forms.Select(choices=choices))


def given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value != ""}


class DefinitionForm(forms.Form):
    def save(
        self, write: Callable[[dict[str, Any]], T], check: Callable[[dict[str, Any]], object] | None = None
    ) -> T | None:
        """What `write` saved, or None with every error put on the form. `check` validates without writing."""
        if not self.is_bound:
            return None
        definition = self.definition()
        try:
            if not self.has_errors():
                return write(definition)
            if check:
                check(definition)
        except ValidationError as error:
            self.show(error)
        except Conflict as conflict:
            self.show_conflict(conflict)
        return None

    def show_conflict(self, conflict: Conflict) -> None:
        self.add_error(None, str(conflict))

    def definition(self) -> dict[str, Any]:
        self.is_valid()
        return dict(self.cleaned_data)

    def has_errors(self) -> bool:
        return bool(self.errors)

    def show(self, error: ValidationError) -> None:
        """Puts each of the validation's messages beside the field that its path names."""
        for path, messages in error.message_dict.items():
            form, name = self._locate(path)
            if name not in form.fields:
                form.add_error(None, messages)
            elif not form.has_error(name):
                form.add_error(name, messages)

    def _locate(self, path: str) -> tuple[forms.Form, str]:
        return self, path


class EditForm(DefinitionForm):
    """Carries the revision that it was opened at. Render that, and its errors, with assignment/form_head.html."""

    revision = forms.IntegerField(required=False, min_value=0, widget=forms.HiddenInput)
    stale: Stale | None = None

    @property
    def seen(self) -> int | None:
        self.is_valid()
        return self.cleaned_data.get("revision")

    def show_conflict(self, conflict: Conflict) -> None:
        super().show_conflict(conflict)
        if isinstance(conflict, Stale):
            # The form now shows the other edits, so saving it again is a choice.
            self.stale, self.data = conflict, copy(self.data)
            self.data["revision"] = str(conflict.revision)  # type: ignore[index]
