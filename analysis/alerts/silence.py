"""Data that stopped. This goes by the clock, since with no new events there is no new snapshot either."""

from datetime import datetime, timedelta

from django.db.models import Max
from django.urls import reverse
from django.utils import timezone

from analysis.alerts import outbox
from analysis.data_health.freshness import freshness
from analysis.health.records import STALE_AFTER
from analysis.models.alerts import Alert
from assignment.models import Experiment, Status
from ingest.models import SampledEvent
from ingest.sample import feed_of

FLOWING = timedelta(hours=1)


def notice_silence() -> None:
    now, last = timezone.now(), freshness().last_received
    if last is None or now - STALE_AFTER <= last < now - FLOWING:
        return
    # Nothing more is expected of one that came from files.
    running = Experiment.objects.filter(status=Status.RUNNING, adoption=None).defer("frozen_plan", "design")
    expecting = [each for each in running.filter(started_at__lt=now - STALE_AFTER) if each.state == "running"]
    if last >= now - FLOWING:
        _notice_each([each for each in expecting if each.updated_at < now - STALE_AFTER], now)
    elif expecting:
        body = (
            f"No event has arrived since {_when(last)}. Check that the service still sends events, and that its key "
            f"has not been revoked.\nWaiting for data: {', '.join(each.key for each in expecting)}"
        )
        path = reverse("analysis:data_health")
        outbox.put(Alert.Kind.SILENCE, last.isoformat(), title="Events have stopped arriving", body=body, path=path)


def _notice_each(experiments: list[Experiment], now: datetime) -> None:
    """Experiments that have gone quiet while other events flow."""
    feeds = {feed_of(each.key): each for each in experiments}
    latest = SampledEvent.objects.filter(feed__in=feeds).values_list("feed").annotate(last=Max("received_at"))
    outage = Alert.objects.filter(kind=Alert.Kind.SILENCE, experiment=None).first()
    for feed, last in latest.filter(last__lt=now - STALE_AFTER):
        # Just after an outage, every experiment has been quiet for a day.
        if outage and last < outage.created_at:
            continue
        experiment = feeds[feed]
        outbox.put(
            Alert.Kind.SILENCE,
            f"{experiment.pk}:{last.isoformat()}",
            experiment=experiment,
            title=f"Data has stopped for {experiment.key}",
            body=f"Other events arrive, but no exposure to it has since {_when(last)}. Check that it is still logged.",
            path=experiment.get_absolute_url(),
        )


def _when(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC"
