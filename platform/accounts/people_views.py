"""The pages on which admins manage people."""

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from accounts import tasks, users
from accounts.forms import InviteForm, PersonForm
from accounts.models import User
from accounts.permissions import admin_required, signed_in


@admin_required
@never_cache
def people(request: HttpRequest) -> HttpResponse:
    form = InviteForm(request.POST or None)
    if not form.is_valid():
        return _list(request, form)
    try:
        invited = users.create_user(actor=signed_in(request), **form.cleaned_data)
    except ValidationError as error:
        form.add_error(None, error)
        return _list(request, form)
    return _with_link(request, invited)


@admin_required
def person(request: HttpRequest, user_id: int) -> HttpResponse:
    shown = get_object_or_404(User, pk=user_id)
    form = PersonForm(request.POST or None, initial={"email": shown.email, "role": shown.role, "seen": shown.version})
    if form.is_valid():
        changes = {name: form.cleaned_data[name] for name in ("email", "role")}
        try:
            return _done(request, users.update_user(user_id, changes, form.cleaned_data["seen"], signed_in(request)))
        except ValidationError as error:
            form.add_error(None, error)
    return render(request, "accounts/person.html", {"person": shown, "form": form})


@admin_required
@require_POST
def set_active(request: HttpRequest, user_id: int, active: bool) -> HttpResponse:
    get_object_or_404(User, pk=user_id)
    try:
        changed = users.set_active(user_id, active, signed_in(request))
    except ValidationError as error:
        messages.error(request, error.message)
        return redirect("accounts:person", user_id)
    return _with_link(request, changed) if active else _done(request, changed)


@admin_required
@never_cache
@require_POST
def new_link(request: HttpRequest, user_id: int) -> HttpResponse:
    user = get_object_or_404(User, pk=user_id, is_active=True)
    users.record(signed_in(request), "link", user)
    return _with_link(request, user)


def _with_link(request: HttpRequest, user: User) -> HttpResponse:
    mailed = bool(settings.EMAIL_HOST and user.email)
    if mailed:
        tasks.mail_link.delay(user.pk, "reset" if user.has_usable_password() else "invitation")
    # Only this admin sees it, so the address that they came by will do.
    link = (settings.PUBLIC_URL or request.build_absolute_uri("/")[:-1]) + users.password_path(user)
    return _list(request, InviteForm(), invited=user, link=link, mailed=mailed)


def _list(request: HttpRequest, form: InviteForm, **context: object) -> HttpResponse:
    everyone = User.objects.order_by("-is_active", "username")
    context |= {"form": form, "people": everyone, "can_mail": bool(settings.EMAIL_HOST)}
    return render(request, "accounts/people.html", context)


def _done(request: HttpRequest, user: User) -> HttpResponse:
    messages.success(request, f"{'Saved' if user.is_active else 'Deactivated'} {user.username}.")
    gave_up_admin = user == request.user and not (user.is_admin and user.is_active)
    return redirect("/" if gave_up_admin else "accounts:people")
