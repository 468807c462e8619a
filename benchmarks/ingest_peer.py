"""The usual way to take events in Django: validate them, and `bulk_create` them in PostgreSQL.

It has every ordinary advantage: no middleware, connections that stay open, a compiled validator, and no index but the
primary key. libpq's environment variables name the database.
"""

import os
from datetime import datetime
from typing import Annotated, Any

import msgspec
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import connection, models
from django.http import HttpRequest, JsonResponse
from django.urls import path

from ingest.fields import REQUIRED

settings.configure(
    ROOT_URLCONF=__name__,
    ALLOWED_HOSTS=["127.0.0.1"],
    DATA_UPLOAD_MAX_MEMORY_SIZE=None,
    DATABASES={"default": {"ENGINE": "django.db.backends.postgresql", "NAME": "postgres", "CONN_MAX_AGE": None}},
)
application = get_wsgi_application()

Amount = Annotated[float, msgspec.Meta(ge=0)]
Rank = Annotated[int, msgspec.Meta(ge=1)]


class Given(msgspec.Struct):
    type: str
    user_id: str
    timestamp: datetime
    event_id: str | None = None
    attributes: dict[str, str | float | bool] | None = None
    search_id: str | None = None
    query: str | None = None
    results: list[str] | None = None
    result_count: Annotated[int, msgspec.Meta(ge=0)] | None = None
    page: Rank | None = None
    answered: bool | None = None
    latency_ms: Amount | None = None
    doc_id: str | None = None
    position: Rank | None = None
    dwell_seconds: Amount | None = None
    value: float | None = None
    experiment: str | None = None
    variant: str | None = None
    triggered: bool | None = None
    rankings: dict[str, list[str]] | None = None
    teams: list[str | None] | None = None
    method: str | None = None

    def __post_init__(self) -> None:
        if any(getattr(self, name) is None for name in REQUIRED.get(self.type, ())):
            raise ValueError("a required field is missing")


class Event(models.Model):
    """The fields that not every event has share one column, which is quicker to insert than a column each."""

    id = models.BigAutoField(primary_key=True)
    type = models.TextField()
    user_id = models.TextField()
    timestamp = models.DateTimeField()
    fields = models.JSONField()

    class Meta:
        app_label = "peer"

    def __str__(self) -> str:
        return self.type


def _row(event: Given) -> Event:
    fields: dict[str, Any] = {name: value for name, value in msgspec.structs.asdict(event).items() if value is not None}
    return Event(
        type=fields.pop("type"), user_id=fields.pop("user_id"), timestamp=fields.pop("timestamp"), fields=fields
    )


def post_events(request: HttpRequest) -> JsonResponse:
    if request.headers.get("Authorization") != f"Bearer {os.environ['PEER_KEY']}":
        return JsonResponse({"error": "Unknown key."}, status=401)
    rows, rejected = [], []
    for index, text in enumerate(msgspec.json.decode(request.body, type=list[msgspec.Raw])):
        try:
            rows.append(_row(msgspec.json.decode(text, type=Given)))
        except msgspec.ValidationError as error:
            rejected.append({"index": index, "reason": str(error)})
    Event.objects.bulk_create(rows)
    return JsonResponse({"accepted": len(rows), "rejected": rejected}, status=202)


urlpatterns = [path("api/v1/events", post_events)]

if __name__ == "__main__":
    with connection.schema_editor() as editor:
        editor.create_model(Event)
