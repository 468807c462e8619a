"""The form that says how files are read: a mapping, and for a per-user table its columns."""

from typing import Any
from zoneinfo import available_timezones

import msgspec
from django import forms

from ingest.errors import InputError
from ingest.fields import FIELDS
from ingest.mapping import Mapping, Preview
from ingest.mapping.model import ATTRIBUTE

MAIN_FIELDS = (
    *("type", "user_id", "timestamp", "experiment", "variant", "search_id", "query", "doc_id", "position"),
    "dwell_seconds",
)
TYPES = ("search", "click", "dwell", "exposure", "purchase")
MOST_EVENT_NAMES = 100
_LEAVE_OUT = "(leave out)"
_EVENT_OPTIONS = ("timezone", "day_first", "position_base", "page_base", "dwell_unit", "latency_unit", "list_separator")
_FILE_OPTIONS = ("encoding", "decimal", "sheet")


def _choice(label: str, choices: dict[str, str], initial: object, help_text: str = "") -> forms.ChoiceField:
    """What the mapping has is always on offer, even if these files lack it."""
    current = "" if initial is None else str(initial)
    options = choices | {current: choices.get(current, current)}
    return forms.ChoiceField(label=label, choices=options, initial=current, required=False, help_text=help_text)


def _several(label: str, columns: list[str], initial: list[str], help_text: str) -> forms.MultipleChoiceField:
    choices = {name: name for name in [*columns, *initial]}
    widget = forms.CheckboxSelectMultiple
    return forms.MultipleChoiceField(
        label=label, choices=choices, initial=initial, required=False, widget=widget, help_text=help_text
    )


def _text(label: str, initial: str | None, help_text: str = "", **options: Any) -> forms.CharField:
    return forms.CharField(label=label, initial=initial or "", required=False, help_text=help_text, **options)


class Pairs(forms.CharField):
    """A map, written as lines of name = value."""

    def __init__(self, label: str, initial: dict[str, str], help_text: str) -> None:
        text = "\n".join(f"{name} = {value}" for name, value in initial.items())
        widget = forms.Textarea({"rows": 2})
        super().__init__(label=label, initial=text, help_text=help_text, required=False, widget=widget)

    def has_changed(self, initial: Any, data: Any) -> bool:
        return initial.split() != (data or "").split()  # A browser sends its own line ends.

    def clean(self, value: Any) -> dict[str, str]:
        lines = [line.partition("=") for line in super().clean(value).splitlines() if line.strip()]
        if not all(sign for _, sign, _ in lines):
            raise forms.ValidationError("Write each line as name = value.")
        return {name.strip(): value.strip() for name, _, value in lines}


class ReadingForm(forms.Form):
    """Once valid, it has `mapping` and `table`."""

    def __init__(self, data: Any, seen: Preview, table: dict[str, Any] | None) -> None:
        super().__init__(data, label_suffix="")
        self.mapping, self.table = seen.mapping, table
        self.columns = list(dict.fromkeys(name for file in seen.files for name in file.columns if name))
        self.groups: dict[str, list[forms.BoundField]] = {}
        self._add("file", self._file_fields(seen))

    def _add(self, group: str, fields: dict[str, forms.Field]) -> None:
        self.fields |= fields
        self.groups[group] = [self[name] for name in fields]

    def _file_fields(self, seen: Preview) -> dict[str, forms.Field]:
        marks = {"": "Tell from the file", ".": "Point: 1.5", ",": "Comma: 1,5"}
        sheets = {"": "Tell from the file"} | {name: name for file in seen.files for name in file.sheets}
        return {
            "encoding": _text("Encoding", self.mapping.encoding, "Such as utf-8, cp1252 or utf-16."),
            "decimal": _choice("Decimal mark", marks, self.mapping.decimal),
        } | ({"sheet": _choice("Sheet", sheets, self.mapping.sheet)} if len(sheets) > 1 or self.mapping.sheet else {})

    def _changes(self) -> dict[str, Any]:
        given = {name: self.cleaned_data.get(name) or None for name in _FILE_OPTIONS}
        return given | {"encoding": given["encoding"] or "utf-8"}

    def clean(self) -> None:
        if not self.errors:
            try:
                self.mapping = Mapping(**msgspec.structs.asdict(self.mapping) | self._changes())
            except InputError as error:
                raise forms.ValidationError(str(error)) from error


class TableForm(ReadingForm):
    def __init__(self, data: Any, seen: Preview, table: dict[str, Any]) -> None:
        super().__init__(data, seen, table)
        names = {name: name for name in self.columns}
        ratios = "Such as clicks/searches, with commas between them."
        self._add(
            "main",
            {
                "variant": _choice("Variant", names, table["variant"]),
                "user": _choice("User", {"": "Each row is a user"} | names, table["user"], "A user’s rows are summed."),
                "primary": _choice("Primary metric", names, table["primary"], "It decides, and higher is better."),
                "metrics": _several("Other metrics", self.columns, table["metrics"], "Reported beside it."),
                "covariates": _several(
                    "Covariates", self.columns, table.get("covariates", []), "Only values from before the test."
                ),
                "ratios": _text("Ratios", ", ".join(table.get("ratios", [])), ratios),
            },
        )

    def _changes(self) -> dict[str, Any]:
        self.table = {field.name: self.cleaned_data[field.name] for field in self.groups["main"]}
        self.table["ratios"] = [part.strip() for part in self.cleaned_data["ratios"].split(",") if part.strip()]
        return super()._changes()


class EventsForm(ReadingForm):
    def __init__(self, data: Any, seen: Preview) -> None:
        super().__init__(data, seen, None)
        self._attributes = [name for name in self.mapping.columns if name.startswith(ATTRIBUTE)]
        names = [name for name, _ in seen.event_names.most_common(MOST_EVENT_NAMES)]
        self._names = list(dict.fromkeys([*names, *self.mapping.events]))
        self._targets = [*FIELDS, *self._attributes]
        main = [name for name in self._targets if name in MAIN_FIELDS or name in self.mapping.columns]
        main.sort(key=lambda name: (*MAIN_FIELDS, name).index(name))
        self._add("main", self._column_fields(main))
        self._add("more", self._column_fields([name for name in self._targets if name not in main]))
        self._add("shape", self._shape_fields())
        self._add("extra", self._extra_fields())
        self._add("events", {f"event{place}": self._event_field(name) for place, name in enumerate(self._names)})
        self._add("conventions", self._convention_fields())

    def _column_fields(self, targets: list[str]) -> dict[str, forms.Field]:
        return {
            f"column{self._targets.index(target)}": _choice(
                target,
                {"": target if target in self.columns else "–"}
                | {name: name for name in self.columns if name != target},
                " or ".join(self.mapping.paths(target)),
            )
            for target in targets
        }

    def _extra_fields(self) -> dict[str, forms.Field]:
        used = {*FIELDS, *(path for target in self._targets for path in self.mapping.paths(target))}
        unused = [name for name in self.columns if name not in used and not name.startswith(ATTRIBUTE)]
        return {
            "constants": Pairs("Fixed values", self.mapping.constants, "For rows that have none: experiment = ranker"),
            "files": Pairs("Event types by file name", self.mapping.files, "One a line: orders* = purchase"),
        } | (
            {"keep": _several("Keep as attributes", unused, [], "Results are broken down by these.")} if unused else {}
        )

    def _shape_fields(self) -> dict[str, forms.Field]:
        labels = {
            "click_in_row": "A search’s row also holds its click",
            "derive_search_ids": "There are no search ids: a click belongs to its user’s latest search",
        }
        return {
            name: forms.BooleanField(label=label, initial=getattr(self.mapping, name), required=False)
            for name, label in labels.items()
        }

    def _event_field(self, name: str) -> forms.Field:
        kinds = {"": "Keep the name"} | {kind: kind for kind in TYPES} | {_LEAVE_OUT: "Leave these rows out"}
        current = self.mapping.events.get(name, "")
        return _choice(name, kinds, _LEAVE_OUT if current is None else current)

    def _convention_fields(self) -> dict[str, forms.Field]:
        mapping, bases, units = self.mapping, {"1": "1", "0": "0"}, {"s": "Seconds", "ms": "Milliseconds"}
        zones = {zone: zone for zone in ["UTC", *sorted(available_timezones())]}
        orders = {"": "Tell from the file", "True": "3 April", "False": "4 March"}
        return {
            "timezone": _choice("Time zone", zones, mapping.timezone, "Of times that name none."),
            "day_first": _choice("03/04/2026 is", orders, mapping.day_first),
            "position_base": _choice("The top result’s position", {"": "Not known"} | bases, mapping.position_base),
            "page_base": _choice("The first page’s number", bases, mapping.page_base),
            "dwell_unit": _choice("Dwell is in", units, mapping.dwell_unit),
            "latency_unit": _choice("Latency is in", units, mapping.latency_unit),
            "list_separator": _text("List separator", mapping.list_separator, "Between results.", strip=False),
        }

    def _changes(self) -> dict[str, Any]:
        given = self.cleaned_data
        kinds = {name: given[f"event{place}"] for place, name in enumerate(self._names)}
        options = {name: given[name] for name in _EVENT_OPTIONS if given[name]}
        return (
            super()._changes()
            | options
            | {name: given[name] for name in ("constants", "files", "click_in_row", "derive_search_ids")}
            | {
                "columns": self._chosen_columns(),
                "position_base": int(given["position_base"]) if given["position_base"] else None,
                "page_base": int(given["page_base"] or 1),
                "events": {name: None if kind == _LEAVE_OUT else kind for name, kind in kinds.items() if kind},
                "day_first": {"True": True, "False": False}.get(given["day_first"]),
                "list_separator": given["list_separator"] or None,
            }
        )

    def _chosen_columns(self) -> dict[str, str | list[str]]:
        chosen = {ATTRIBUTE + name: name for name in self.cleaned_data.get("keep", [])}
        for place, target in enumerate(self._targets):
            if column := self.cleaned_data[f"column{place}"]:
                unchanged = column == " or ".join(self.mapping.paths(target))
                chosen[target] = self.mapping.columns[target] if unchanged else column
        return chosen
