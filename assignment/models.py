import secrets
from collections.abc import Collection, Mapping
from typing import Any

import msgspec
from django.conf import settings
from django.db import models
from django.db.models import F, OuterRef, Q, QuerySet, Subquery
from django.urls import reverse
from django.utils import timezone

from assignment.append_only import AppendOnly
from assignment.metrics import BUILT_IN, Metric
from assignment.plan import Plan


def new_seed() -> str:
    # Of fixed length, because nothing separates the seed from the user id in the hash.
    return secrets.token_hex(8)


class Status(models.TextChoices):
    DRAFT = "draft"
    RUNNING = "running"
    STOPPED = "stopped"


class Experiment(models.Model):
    """Written only through `assignment.services`."""

    key = models.CharField(max_length=100, unique=True)
    hypothesis = models.TextField(blank=True)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True)
    status = models.CharField(max_length=16, choices=Status, default=Status.DRAFT)
    # The parts of the validated definition that have no column: variants, traffic, metrics, trigger, thresholds.
    design = models.JSONField()
    seed = models.CharField(max_length=16, default=new_seed, editable=False)
    # Each variant's [start, end) buckets, in the variants' order. Empty when it is assigned elsewhere.
    ranges = models.JSONField()
    # JSON as text, since PostgreSQL's jsonb reorders keys and the first key of the split is the control.
    frozen_plan = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True, blank=True)
    stopped_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["-created_at", "-id"]
        constraints = [
            models.CheckConstraint(
                name="experiment_dates_match_status",
                condition=Q(status=Status.DRAFT, started_at=None, stopped_at=None)
                | Q(status=Status.RUNNING, started_at__isnull=False, stopped_at=None)
                | Q(status=Status.STOPPED, started_at__isnull=False, stopped_at__isnull=False),
            ),
            models.CheckConstraint(name="experiment_stops_after_start", condition=Q(stopped_at__gte=F("started_at"))),
            models.CheckConstraint(
                name="started_experiment_has_plan", condition=Q(status=Status.DRAFT) | ~Q(frozen_plan="")
            ),
        ]

    def __str__(self) -> str:
        return self.key

    def get_absolute_url(self) -> str:
        return reverse("assignment:detail", args=[self.key])

    @property
    def is_draft(self) -> bool:
        return self.status == Status.DRAFT

    @property
    def assigned_elsewhere(self) -> bool:
        return not self.ranges

    def definition(self) -> dict[str, Any]:
        """The body that would create this experiment."""
        dates = {"started_at": self.started_at, "stopped_at": self.stopped_at} if self.assigned_elsewhere else {}
        return {"key": self.key, "hypothesis": self.hypothesis, **self.design, **dates}

    def analysis_plan(self) -> Plan:
        """The plan as frozen at the start, with the stop once there is one. For a draft, the plan it would get."""
        plan = msgspec.json.decode(self.frozen_plan, type=Plan) if self.frozen_plan else self._draft_plan()
        return msgspec.structs.replace(
            plan, assigned_elsewhere=self.assigned_elsewhere, started_at=self.started_at, stopped_at=self.stopped_at
        )

    def metric_versions(self) -> dict[str, int]:
        """The version of each analyst's metric that the start pinned. A draft has pinned none."""
        metrics = () if self.is_draft else self.analysis_plan().metrics
        return {metric.key: metric.version for metric in metrics if metric.version}

    def _draft_plan(self) -> Plan:
        variants = self.design["variants"]
        shares = [end - start for start, end in self.ranges] or [variant["weight"] for variant in variants]
        split = {variant["key"]: share for variant, share in zip(variants, shares, strict=True)}
        plan = msgspec.convert({**self.design, "experiment": self.key, "split": split}, Plan)
        metrics = catalogue(metric_keys(self.design), archived=True)
        return msgspec.structs.replace(plan, metrics=tuple(metrics.values()))


class CustomMetric(models.Model):
    """An analyst's metric. Written only through `assignment.custom.services`."""

    key = models.CharField(max_length=100, unique=True)
    archived = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.key

    def get_absolute_url(self) -> str:
        return reverse("assignment:metric", args=[self.key])

    def current(self) -> "MetricVersion":
        return self.versions.latest("number")


class MetricVersion(AppendOnly):
    custom = models.ForeignKey(CustomMetric, models.PROTECT, related_name="versions")
    number = models.PositiveIntegerField()
    # As the analyst wrote it, and as the `Metric` that plans hold.
    definition = models.JSONField()
    compiled = models.JSONField()
    author = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["custom__key", "-number"]
        constraints = [models.UniqueConstraint(name="one_version_a_number", fields=["custom", "number"])]

    def __str__(self) -> str:
        return f"{self.custom}, version {self.number}"

    @property
    def metric(self) -> Metric:
        return msgspec.convert(self.compiled | {"version": self.number}, Metric)


def current_versions() -> QuerySet[MetricVersion]:
    newest = MetricVersion.objects.filter(custom=OuterRef("custom")).order_by("-number").values("number")[:1]
    return MetricVersion.objects.filter(number=Subquery(newest)).select_related("custom")


def catalogue(keys: Collection[str] | None = None, archived: bool = False) -> dict[str, Metric]:
    """The built-in metrics, then the analysts' as they are now: all of them, or those among `keys`."""
    versions = current_versions() if archived else current_versions().filter(custom__archived=False)
    if keys is not None:
        versions = versions.filter(custom__key__in=set(keys) - set(BUILT_IN))
    return BUILT_IN | {version.custom.key: version.metric for version in versions}


def metric_keys(design: Mapping[str, Any]) -> dict[str, str]:
    """The metrics that an experiment names, each with its weightiest role."""
    return {
        **dict.fromkeys(design["extra_metrics"], "reported"),
        **{guardrail["metric"]: "guardrail" for guardrail in design["guardrails"]},
        design["primary_metric"]: "primary",
    }
