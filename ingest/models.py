from uuid import uuid4

import msgspec
from django.db import models
from django.utils import timezone

from ingest.tally import FileImport


class InboxBatch(models.Model):
    """Validated events that were acknowledged, and are waiting to be appended to the store."""

    # Unlike the id, this is never used again, even after the database is restored.
    key = models.UUIDField(default=uuid4)
    payload = models.BinaryField(help_text="An Arrow IPC stream")
    size = models.PositiveBigIntegerField(help_text="Of the payload, in bytes")
    received_at = models.DateTimeField(auto_now_add=True)
    # The store's version when a writer first took the batch. If that writer died, the batch may be in a later one.
    taken_at_version = models.BigIntegerField(null=True)

    def __str__(self) -> str:
        return str(self.key)


class RejectedEvents(models.Model):
    """How many events of one source and type were rejected for one reason on one UTC day."""

    day = models.DateField()
    source = models.TextField()
    reason = models.TextField()
    type = models.TextField(blank=True, default="", help_text="As `ingest.fields.type_group` gives it")
    count = models.PositiveBigIntegerField(default=0)
    mended = models.PositiveBigIntegerField(default=0)
    kept_bytes = models.PositiveBigIntegerField(default=0)
    last_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["day", "source", "reason", "type"], name="one_count_a_day_of_each_kind"),
            models.CheckConstraint(condition=models.Q(mended__lte=models.F("count")), name="mended_at_most_once"),
        ]

    def __str__(self) -> str:
        return f"{self.count}: {self.reason}"


class RejectedEvent(models.Model):
    """A rejected event as it was given."""

    # Names the event in a download. Unlike the id, it means nothing to another installation or a restored database.
    key = models.UUIDField(default=uuid4, unique=True)
    group = models.ForeignKey(RejectedEvents, models.CASCADE, related_name="kept")
    index = models.PositiveBigIntegerField(help_text="Its place in the request, or its row in the file")
    text = models.TextField(help_text="JSON")
    mapping = models.TextField(blank=True, help_text="The mapping that its file was read with, as JSON")
    mended_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return str(self.key)


class ReplayedBatch(models.Model):
    """Mended events that went to the store by the inbox. Undoing the import that they came from removes them too."""

    group = models.ForeignKey(RejectedEvents, models.CASCADE)
    key = models.UUIDField(help_text="The inbox batch's")

    def __str__(self) -> str:
        return str(self.key)


class Lease(models.Model):
    name = models.TextField(primary_key=True)
    holder = models.UUIDField()
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name


class SampledEvent(models.Model):
    """A recent event, kept for pages to show. See `ingest.sample`."""

    feed = models.TextField()
    # The event's batch and index, which tell that two feeds hold the same event.
    source = models.TextField()
    user_id = models.TextField()
    fields = models.JSONField()
    received_at = models.DateTimeField()
    place = models.PositiveBigIntegerField(help_text="Among the events that were stored with it")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["feed", "source"], name="one_copy_a_feed")]

    def __str__(self) -> str:
        return f"{self.feed}: {self.source}"


class Import(models.Model):
    """Files that were loaded together. Written only through `ingest.importing`."""

    class Status(models.TextChoices):
        READING = "reading"
        DONE = "done"
        UNDONE = "undone"

    # Names its folder in the store. Unlike the id, this is never used again.
    key = models.UUIDField(default=uuid4, unique=True)
    status = models.CharField(max_length=16, choices=Status, default=Status.READING)
    actor = models.TextField()
    files_json = models.TextField()
    mapping_json = models.TextField()
    version = models.BigIntegerField(null=True, help_text="The first version of the store with its events, if any")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"Import {self.pk}"

    @property
    def folder(self) -> str:
        return f"import-{self.key}"

    @property
    def files(self) -> list[FileImport]:
        return msgspec.json.decode(self.files_json, type=list[FileImport])

    @property
    def accepted(self) -> int:
        return sum(file.accepted for file in self.files)

    @property
    def rejected(self) -> int:
        return sum(file.rejected for file in self.files)

    def source(self, file: FileImport) -> str:
        """What the file's rejected rows are listed under."""
        return f"{self}: {file.name}"
