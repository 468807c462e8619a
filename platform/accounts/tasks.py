"""Mail to people. A worker sends it, so that a request takes as long for an unknown address as for a known one."""

from datetime import timedelta

from celery import shared_task
from django.core.mail import send_mail
from django.template.loader import render_to_string
from django.utils import timezone

from accounts.models import User
from accounts.users import password_path, site_url

BETWEEN_RESETS = timedelta(minutes=5)
SUBJECTS = {"invitation": "You are invited to Tiebreak", "reset": "Reset your Tiebreak password"}


@shared_task
def reset_password(email: str) -> None:
    now = timezone.now()
    owner = User.objects.filter(email__iexact=email, is_active=True)
    if owner.exclude(reset_sent_at__gt=now - BETWEEN_RESETS).update(reset_sent_at=now):
        mail_link.delay(owner.get().pk, "reset")


# smtplib's errors are OSErrors too.
@shared_task(autoretry_for=(OSError,), retry_backoff=10, max_retries=6)
def mail_link(user_id: int, purpose: str) -> None:
    if user := User.objects.filter(pk=user_id, is_active=True).exclude(email="").first():
        context = {"username": user.username, "role": user.role, "link": site_url() + password_path(user)}
        send_mail(SUBJECTS[purpose], render_to_string(f"accounts/mail/{purpose}.txt", context), None, [user.email])
