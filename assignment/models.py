import secrets
from collections.abc import Collection, Mapping
from typing import Any

import msgspec
from django.conf import settings
from django.db import models
from django.db.models import F, OuterRef, Q, QuerySet, Subquery
from django.urls import reverse
from django.utils import timezone

from assignment.allocation.course import Course
from assignment.append_only import AppendOnly
from assignment.metrics import BUILT_IN, Metric
from assignment.plan import Plan, Ramp


def new_seed() -> str:
    # Of fixed length, because nothing separates the seed from the user id in the hash.
    return secrets.token_hex(8)


class Status(models.TextChoices):
    DRAFT = "draft"
    RUNNING = "running"
    STOPPED = "stopped"


class Kind(models.TextChoices):
    AB = "ab"
    HOLDOUT = "holdout"
    INTERLEAVING = "interleaving"


class Revision(models.Model):
    """One row, with the time of the last change to any experiment. Writers lock it, and so take turns."""

    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.at.isoformat()


class Layer(models.Model):
    """Written only through `assignment.allocation.layers`."""

    key = models.CharField(max_length=100, unique=True)
    description = models.TextField(blank=True)
    seed = models.CharField(max_length=16, default=new_seed, editable=False)
    # The ranges that experiments have given back, longest ago first. Some may be held again.
    released = models.JSONField(default=list)

    class Meta:
        ordering = ["key"]

    def __str__(self) -> str:
        return self.key

    def holders(self) -> QuerySet["Experiment"]:
        return self.experiments.filter(status=Status.RUNNING).defer("frozen_plan").order_by("started_at", "id")


class Experiment(models.Model):
    """Written only through `assignment.writes`."""

    key = models.CharField(max_length=100, unique=True)
    kind = models.CharField(max_length=16, choices=Kind, default=Kind.AB)
    hypothesis = models.TextField(blank=True)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True)
    tags = models.JSONField(default=list)
    # Every write adds one, so a writer can tell whether it saw the latest.
    revision = models.PositiveIntegerField(default=1)
    status = models.CharField(max_length=16, choices=Status, default=Status.DRAFT)
    # The parts of the validated definition that have no column: variants, traffic, metrics, trigger, thresholds.
    design = models.JSONField()
    seed = models.CharField(max_length=16, default=new_seed, editable=False)
    # Each variant's [start, end) buckets, in the variants' order. Empty when it is assigned elsewhere.
    ranges = models.JSONField()
    # The buckets that each variant's range would fill at full traffic.
    slots = models.JSONField(default=list)
    layer = models.ForeignKey(Layer, models.PROTECT, null=True, blank=True, related_name="experiments")
    # The layer's buckets, in the order they were claimed. They are free again once it stops.
    layer_ranges = models.JSONField(default=list)
    # The holdout that ran when this started. A later one would take variants away from users who have them.
    holdout = models.ForeignKey("self", models.PROTECT, null=True, blank=True, related_name="covered")
    # The interleaving experiment that this was made from, as the A/B test of its winner or as its A/A run.
    follows = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="sequels")
    # The variant that is rolled out.
    winner = models.CharField(max_length=100, blank=True)
    # A `Course`.
    history = models.JSONField(default=dict)
    # JSON as text, since PostgreSQL's jsonb reorders keys and the first key of the split is the control.
    frozen_plan = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    # Not moved by a new owner or tags, which no result depends on.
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
            models.CheckConstraint(name="rollout_follows_stop", condition=Q(winner="") | Q(status=Status.STOPPED)),
            models.UniqueConstraint(
                name="one_running_holdout", fields=["kind"], condition=Q(kind=Kind.HOLDOUT, status=Status.RUNNING)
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

    @property
    def is_holdout(self) -> bool:
        return self.kind == Kind.HOLDOUT

    @property
    def is_interleaving(self) -> bool:
        return self.kind == Kind.INTERLEAVING

    @property
    def is_aa(self) -> bool:
        return self.is_interleaving and self.design["interleaving"]["aa"]

    def aa_run(self) -> "Experiment | None":
        """The A/A run that is now answering under this experiment's key."""
        return next((sequel for sequel in self.sequels.filter(status=Status.RUNNING) if sequel.is_aa), None)

    @property
    def is_steerable(self) -> bool:
        """Whether its allocation can change after the start."""
        return not (self.is_holdout or self.assigned_elsewhere)

    @property
    def pause_on_harm(self) -> bool:
        return self.design["pause_on_harm"]

    @property
    def course(self) -> Course:
        return msgspec.convert(self.history, Course)

    @property
    def state(self) -> str:
        """The status, except that a running experiment may be "paused" and a stopped one "rolled_out"."""
        if self.winner:
            return "rolled_out"
        return "paused" if self.status == Status.RUNNING and self.course.is_paused else str(self.status)

    @property
    def variant_keys(self) -> list[str]:
        return [variant["key"] for variant in self.design["variants"]]

    def split(self) -> dict[str, float]:
        """The expected share of each variant that was not dropped, in any unit."""
        shares = [end - start for start, end in self.ranges] or [each["weight"] for each in self.design["variants"]]
        dropped = self.course.dropped
        return {key: share for key, share in zip(self.variant_keys, shares, strict=True) if key not in dropped}

    def definition(self) -> dict[str, Any]:
        """The body that would create this experiment."""
        dates = {"started_at": self.started_at, "stopped_at": self.stopped_at} if self.assigned_elsewhere else {}
        layer = self.layer.key if self.layer else None
        columns = {"key": self.key, "kind": str(self.kind), "hypothesis": self.hypothesis, "layer": layer}
        filing = {"owner": self.owner.get_username() if self.owner else None, "tags": self.tags}
        return columns | filing | self.design | dates

    def analysis_plan(self) -> Plan:
        """The plan as frozen at the start, with the allocation's course since. For a draft, the plan it would get."""
        plan = msgspec.json.decode(self.frozen_plan, type=Plan) if self.frozen_plan else self._draft_plan()
        split, course = self.split(), self.course
        if self.is_holdout and self.pk:
            course = course.excluding(user for each in self.covered.all() for user in each.course.excluded_users)
        ramps = tuple(Ramp(ramp.until, {key: ramp.split[key] for key in split}) for ramp in course.ramps)
        dates = {"started_at": self.started_at, "stopped_at": self.stopped_at}
        since = msgspec.structs.asdict(course) | dates | {"split": split, "ramps": ramps}
        return msgspec.structs.replace(plan, assigned_elsewhere=self.assigned_elsewhere, **since)

    def metric_versions(self) -> dict[str, int]:
        """The version of each analyst's metric that the start pinned. A draft has pinned none."""
        metrics = () if self.is_draft else self.analysis_plan().metrics
        return {metric.key: metric.version for metric in metrics if metric.version}

    def _draft_plan(self) -> Plan:
        plan = msgspec.convert({**self.design, "experiment": self.key, "split": self.split()}, Plan)
        metrics = catalogue(metric_keys(self.design), archived=True)
        return msgspec.structs.replace(plan, metrics=tuple(metrics.values()))


class Change(models.Model):
    """What one write did to an experiment. Unlike the audit trail, it follows a draft that is renamed."""

    experiment = models.ForeignKey(Experiment, models.CASCADE, related_name="changes")
    revision = models.PositiveIntegerField()
    action = models.CharField(max_length=20)
    # The old and the new value of each field that changed.
    fields = models.JSONField(default=dict)
    author = models.TextField()
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["revision"]
        constraints = [models.UniqueConstraint(name="one_change_a_revision", fields=["experiment", "revision"])]

    def __str__(self) -> str:
        return f"{self.author}: {self.action}"


class Comment(models.Model):
    """Written only through `assignment.comments`."""

    experiment = models.ForeignKey(Experiment, models.CASCADE, related_name="comments")
    text = models.TextField()
    author = models.TextField()
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["at", "id"]

    def __str__(self) -> str:
        return f"{self.author}: {self.text[:50]}"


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
