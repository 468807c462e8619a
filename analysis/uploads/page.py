"""An upload's preview, and what its one form can ask for."""

from typing import Any

import msgspec

from accounts.models import User
from analysis.models import Upload
from analysis.uploads import experiments, services
from analysis.uploads.experiment_forms import ExperimentForm, SplitForm
from analysis.uploads.reading_forms import MAIN_FIELDS, EventsForm, TableForm
from ingest import mapping as mappings
from ingest.errors import InputError
from ingest.fields import FIELDS

SHOWN_ROWS = 6
NO_COLUMNS: dict[str, Any] = {"variant": "", "user": "", "primary": "", "metrics": []}


class Confirmation:
    """The experiments that the survey found."""

    def __init__(self, upload: Upload, data: Any = None) -> None:
        self.survey = survey = upload.survey()
        found = sorted(survey.experiments.items()) if survey else []
        self.existing = [] if upload.table is not None else list(experiments.defined([key for key, _ in found]))
        known = {experiment.key for experiment in self.existing}
        self.forms = [
            SplitForm(data, place, each) if upload.table is not None else ExperimentForm(data, place, each, survey)
            for place, (key, each) in enumerate(found)
            if survey and key not in known
        ]
        blocked = upload.table is not None and any(form.obstacle for form in self.forms)
        self.ready = bool(survey and survey.accepted) and not blocked


class Page:
    def __init__(self, upload: Upload, data: Any = None) -> None:
        self.upload, self._data = upload, data
        self.seen = mappings.preview(upload.paths, upload.mapping)
        self.form = EventsForm(data, self.seen) if upload.table is None else TableForm(data, self.seen, upload.table)
        self.confirmation = Confirmation(upload, data if data and data.get("action") == "import" else None)
        self.mappings = mappings.saved() + mappings.presets()

    def files(self) -> list[dict[str, Any]]:
        return [
            {"name": name, "columns": file.columns, "rows": file.rows[:SHOWN_ROWS]}
            | {"error": self.upload.without_paths(file.error or "")}
            for name, file in zip(self.upload.names, self.seen.files, strict=True)
        ]

    def events(self) -> dict[str, Any]:
        first = self.seen.events[:SHOWN_ROWS]
        names = dict.fromkeys([*MAIN_FIELDS, *FIELDS])
        columns = [name for name in names if any(event.get(name) is not None for event in first)]
        return {"columns": columns, "rows": [[_cell(event.get(name)) for name in columns] for event in first]}

    def submit(self, user: User) -> str | None:
        """Does what the pressed button says. Gives a message for the next page, or None if the form has errors."""
        upload, action = self.upload, self._data.get("action")
        if self._data.get("shown") != str(upload.asked):
            raise InputError("This upload has changed since the page was loaded. Look at it again.")
        if action == "load":
            services.read_as(upload, mappings.load(self._data.get("load", ""), files=False), upload.table)
        elif action == "switch":
            services.read_as(upload, upload.mapping, NO_COLUMNS if upload.table is None else None)
        elif not self.form.is_valid():
            return None
        elif action == "import" and not self.form.has_changed():
            return self._import(user)
        else:
            return self._apply(action, user)
        return ""

    def _apply(self, action: str, user: User) -> str:
        if self.form.has_changed() or self.upload.problem:
            services.read_as(self.upload, self.form.mapping, self.form.table)
        if action == "save":
            services.save_mapping(self._data.get("name", ""), self.form.mapping, user)
            return "The mapping is saved. The command line takes its name too, with --mapping."
        return "Your changes are applied. Check the preview once more, then go on." if action == "import" else ""

    def _import(self, user: User) -> str | None:
        forms = self.confirmation.forms
        if not (self.confirmation.ready and all(form.is_valid() for form in forms)):
            return None
        services.start_import(self.upload, [form.definition for form in forms if form.definition], user)
        return ""


def _cell(value: object) -> str:
    if isinstance(value, list | dict):
        return msgspec.json.encode(value).decode()
    return "" if value is None else str(value)
