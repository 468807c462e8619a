from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from accounts.permissions import admin_required, signed_in
from accounts.users import site_url
from analysis.alerts import channels, outbox
from analysis.models.alerts import Alert, Delivery

RECENT = 30


@admin_required
def alerts(request: HttpRequest) -> HttpResponse:
    on = channels.configured()
    attempted = Delivery.objects.exclude(sent_at=None, error="")
    context = {
        "on": on,
        "last": {channel: attempted.filter(channel=channel).last() for channel in on},
        "recipients": settings.ALERT_EMAILS,
        "site_url": site_url(),
        "alerts": Alert.objects.prefetch_related("deliveries")[:RECENT],
        "sending": Delivery.objects.filter(channel__in=on, due_at__isnull=False, error="").exists(),
    }
    return render(request, "analysis/alerts/page.html", context)


@admin_required
@require_POST
def send_test(request: HttpRequest) -> HttpResponse:
    if channels.configured():
        outbox.put_test(signed_in(request))
    else:
        messages.error(request, "Set up e-mail or the webhook first.")
    return redirect("analysis:alerts")
