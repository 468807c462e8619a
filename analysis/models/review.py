import msgspec
from django.db import models
from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.urls import reverse
from django.utils import timezone

from analysis.models.snapshots import Snapshot
from analysis.review.shapes import Choice, Review
from assignment.append_only import AppendOnly
from assignment.models import Experiment


class Decision(AppendOnly):
    """What people chose to do. The highest `number` stands. Written only through `analysis.review.decisions`."""

    experiment = models.ForeignKey(Experiment, models.PROTECT, related_name="decisions")
    number = models.PositiveIntegerField()
    snapshot = models.ForeignKey(Snapshot, models.PROTECT, null=True, related_name="+", help_text="Null before any")
    who = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)
    choice = models.CharField(max_length=16, choices=Choice)
    variant = models.CharField(max_length=100, blank=True, help_text="The one to ship")
    why = models.TextField(blank=True)
    takeaway = models.TextField(blank=True)
    # The snapshot's phase and verdict: that of the variant to ship, or else the most urgent.
    phase = models.PositiveIntegerField(default=1)
    verdict = models.CharField(max_length=16, blank=True)
    against_verdict = models.BooleanField(default=False)

    class Meta:
        ordering = ["-number"]
        constraints = [
            models.UniqueConstraint(name="one_decision_a_number", fields=["experiment", "number"]),
            models.CheckConstraint(name="dissent_has_reason", condition=Q(against_verdict=False) | ~Q(why="")),
            models.CheckConstraint(
                name="only_shipping_names_variant",
                condition=Q(choice=Choice.SHIP) & ~Q(variant="") | ~Q(choice=Choice.SHIP) & Q(variant=""),
            ),
        ]

    def __str__(self) -> str:
        return Choice(self.choice).words(self.variant, self.experiment.is_interleaving)

    @classmethod
    def standing(cls, among: Q = Q()) -> QuerySet["Decision"]:  # noqa: B008
        """Each experiment's latest."""
        latest = cls.objects.filter(among, experiment=OuterRef("experiment")).values("number")[:1]
        return cls.objects.filter(number=Subquery(latest))


class WeeklyReview(AppendOnly):
    """The review as it stood when its week ended."""

    week = models.DateField(unique=True, help_text="Its Monday")
    review_json = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-week"]

    def __str__(self) -> str:
        return f"Review of the week of {self.week}"

    def get_absolute_url(self) -> str:
        return f"{reverse('analysis:review')}?week={self.week}"

    def review(self) -> Review:
        return msgspec.json.decode(self.review_json, type=Review)
