from django.db import models
from django.utils import timezone

from assignment.models import Experiment


class Alert(models.Model):
    """Something that the team should hear of. Written only through `analysis.alerts.outbox`."""

    class Kind(models.TextChoices):
        MISMATCH = "mismatch"
        HARM = "harm"
        SILENCE = "silence"
        READY = "ready"
        DIGEST = "digest"
        TEST = "test"

    kind = models.CharField(max_length=16, choices=Kind)
    experiment = models.ForeignKey(Experiment, models.CASCADE, null=True, related_name="alerts")
    # Names what happened, so that it is told once however often it is noticed.
    cause = models.TextField(unique=True)
    title = models.TextField()
    body = models.TextField()
    path = models.TextField(help_text="Of the page to open")
    # For harm: the phase and the variants that it tells of, and whether it paused the experiment.
    facts = models.JSONField(default=dict)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.title


class Delivery(models.Model):
    class Channel(models.TextChoices):
        EMAIL = "email", "E-mail"
        WEBHOOK = "webhook"

    alert = models.ForeignKey(Alert, models.CASCADE, related_name="deliveries")
    channel = models.CharField(max_length=16, choices=Channel)
    attempts = models.PositiveIntegerField(default=0)
    due_at = models.DateTimeField(
        null=True, default=timezone.now, db_index=True, help_text="Null once sent or given up"
    )
    sent_at = models.DateTimeField(null=True)
    error = models.TextField(blank=True)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(name="one_delivery_a_channel", fields=["alert", "channel"])]

    def __str__(self) -> str:
        return f"Alert {self.alert_id} by {self.channel}"
