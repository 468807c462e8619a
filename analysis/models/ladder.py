from pathlib import Path
from uuid import uuid4

import msgspec
from django.conf import settings
from django.db import models
from django.db.models import Q
from django.db.models.functions import Lower
from django.urls import reverse
from django.utils import timezone

from analysis.models.job import Job
from analysis.offline.report import Report
from assignment.models import Experiment


class Tool(models.TextChoices):
    JUDGED = "judged", "Judged queries"
    CLICKS = "clicks", "Click model"
    RANKINGS = "rankings", "Ranking against logs"
    CHOICES = "choices", "Log of choices"


class Rung(models.TextChoices):
    JUDGED = "judged", "Judged queries"
    LOGS = "logs", "Logs"
    INTERLEAVING = "interleaving", "Interleaving"
    TEST = "test", "A/B test"


class Evaluations(models.Manager["Evaluation"]):
    def get_queryset(self) -> models.QuerySet["Evaluation"]:
        return super().get_queryset().defer("report_json", "qrels", "queries")


class Evaluation(Job):
    """One run of an offline tool. Written only through `analysis.offline.pages`."""

    key = models.UUIDField(default=uuid4, unique=True)
    tool = models.CharField(max_length=16, choices=Tool)
    author = models.TextField()
    options = models.JSONField(default=dict)
    files = models.JSONField(default=dict, help_text="By form field, the paths within its folder")
    # What is wrong with the files or the choices. Unlike the job's `error`, trying again would not help.
    problem = models.TextField(blank=True)
    report_json = models.TextField(blank=True)
    brief_json = models.TextField(blank=True, help_text="The report without its bulky parts, for lists")
    qrels = models.BinaryField(default=b"", help_text="A click model's, gzipped")
    queries = models.BinaryField(default=b"", help_text="The texts of the qrels' queries, gzipped")

    objects = Evaluations()

    class Meta(Job.Meta):
        ordering = ["-id"]

    def __str__(self) -> str:
        brief = self.brief()
        return brief.title if brief else ", ".join(self.names) or self.get_tool_display()

    def get_absolute_url(self) -> str:
        return reverse("analysis:evaluation", args=[self.pk])

    @staticmethod
    def root() -> Path:
        return settings.SCRATCH_DIR / "evaluations"

    @property
    def folder(self) -> Path:
        return self.root() / str(self.key)

    @property
    def names(self) -> list[str]:
        return [Path(path).name for path in sorted(path for paths in self.files.values() for path in paths)]

    def paths(self, field: str) -> list[Path]:
        return [self.folder / path for path in self.files.get(field, [])]

    def report(self) -> Report | None:
        return msgspec.json.decode(self.report_json, type=Report) if self.report_json else None

    def brief(self) -> Report | None:
        return msgspec.json.decode(self.brief_json, type=Report) if self.brief_json else None


class RankingChange(models.Model):
    """An idea on its way up the ladder. Written only through `analysis.ladder.services`."""

    name = models.CharField(max_length=100)
    description = models.TextField(blank=True)
    author = models.TextField()
    dropped = models.TextField(blank=True, help_text="Why it was given up")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(
                Lower("name"), name="one_change_a_name", violation_error_message="A change has this name already."
            )
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("analysis:change", args=[self.pk])


class Step(models.Model):
    """What stands on one rung of a change's ladder."""

    change = models.ForeignKey(RankingChange, models.CASCADE, related_name="steps")
    rung = models.CharField(max_length=16, choices=Rung)
    evaluation = models.ForeignKey(Evaluation, models.CASCADE, null=True, related_name="steps")
    experiment = models.ForeignKey(Experiment, models.CASCADE, null=True, related_name="+")
    candidate = models.TextField(blank=True, help_text="The run or variant that is this change, among several")

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_step_a_rung", fields=["change", "rung"]),
            models.CheckConstraint(
                name="step_fits_its_rung",
                condition=Q(rung__in=[Rung.JUDGED, Rung.LOGS], evaluation__isnull=False, experiment=None)
                | Q(rung__in=[Rung.INTERLEAVING, Rung.TEST], experiment__isnull=False, evaluation=None),
            ),
        ]

    def __str__(self) -> str:
        return f"{self.change}: {self.get_rung_display()}"
