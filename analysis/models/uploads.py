from pathlib import Path
from uuid import uuid4

import msgspec
from django.conf import settings
from django.db import models
from django.urls import reverse

from analysis.models.job import Job
from analysis.result import Result
from analysis.uploads.survey import Survey
from assignment.models import Experiment
from ingest.mapping import Mapping
from ingest.models import Import


class Upload(Job):
    """Files from the browser, and the job that first surveys and then imports them."""

    class Stage(models.TextChoices):
        PREVIEW = "preview"
        IMPORTING = "importing"
        DONE = "done"

    key = models.UUIDField(default=uuid4, unique=True)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    names = models.JSONField()
    stage = models.CharField(max_length=16, choices=Stage, default=Stage.PREVIEW)
    # JSON as text, since PostgreSQL's jsonb reorders keys.
    mapping_json = models.TextField()
    notes = models.JSONField(default=list, help_text="The guesses in the suggested mapping")
    table = models.JSONField(null=True, help_text="The chosen columns, if the files are a per-user table")
    survey_json = models.TextField(blank=True)
    definitions = models.JSONField(default=list, help_text="Of the experiments, as confirmed")
    # What is wrong with the files or the choices. Unlike the job's `error`, trying again would not help.
    problem = models.TextField(blank=True)
    record = models.ForeignKey(Import, models.PROTECT, null=True, related_name="uploads")
    # Whether an earlier import had all of it already.
    repeat = models.BooleanField(default=False)
    result_json = models.TextField(blank=True, help_text="A table's result")

    def __str__(self) -> str:
        return f"Upload {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("analysis:upload", args=[self.key])

    @staticmethod
    def root() -> Path:
        return settings.SCRATCH_DIR / "uploads"

    @property
    def folder(self) -> Path:
        return self.root() / str(self.key)

    @property
    def paths(self) -> list[Path]:
        return [self.folder / str(place) / name for place, name in enumerate(self.names)]

    @property
    def mapping(self) -> Mapping:
        return Mapping.from_json(self.mapping_json)

    def survey(self) -> Survey | None:
        return msgspec.json.decode(self.survey_json, type=Survey) if self.survey_json else None

    def result(self) -> Result | None:
        return msgspec.json.decode(self.result_json, type=Result) if self.result_json else None

    def without_paths(self, message: str) -> str:
        for path in self.paths:
            message = message.replace(str(path), path.name)
        return message


class Adoption(models.Model):
    """An experiment that was defined from imported files."""

    experiment = models.OneToOneField(Experiment, models.CASCADE, primary_key=True, related_name="adoption")
    record = models.ForeignKey(Import, models.PROTECT, related_name="adoptions")
    # It had ended by then, so nobody could watch it here and stop at a lucky moment.
    one_look = models.BooleanField()

    def __str__(self) -> str:
        return f"Adoption of experiment {self.pk}"


class Undo(Job):
    """The job that takes an import back."""

    record = models.OneToOneField(Import, models.PROTECT, primary_key=True, related_name="undo")
    actor = models.TextField()
    experiments = models.ManyToManyField(Experiment, related_name="undos", help_text="Those that the import touched")
    version = models.BigIntegerField(null=True, help_text="The first version of the store without the import")

    def __str__(self) -> str:
        return f"Undoing of import {self.pk}"
