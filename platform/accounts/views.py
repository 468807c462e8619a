from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from accounts import tasks, trail
from accounts.forms import KeyForm, ResetForm, TrailForm
from accounts.keys import create_key, revoke_key
from accounts.models import ApiKey, User
from accounts.permissions import admin_required, signed_in
from accounts.users import set_password, user_of_link

CAME_BY_LINK = "came_by_link"
ENTRIES_A_PAGE = 50


@login_not_required
@never_cache
@require_GET
@transaction.atomic
def sign_in_by_link(request: HttpRequest, user_id: int, token: str) -> HttpResponse:
    if user := user_of_link(user_id, token):
        login(request, user)
        request.session[CAME_BY_LINK] = True
    elif request.user.pk != user_id:
        return render(request, "accounts/link_expired.html", status=403)
    return redirect("/")


@login_not_required
@never_cache
@transaction.atomic
def choose_password(request: HttpRequest, user_id: int, token: str) -> HttpResponse:
    if (user := user_of_link(user_id, token)) is None:
        return render(request, "accounts/link_expired.html", status=403)
    return _password_page(request, user, SetPasswordForm)


def change_password(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    # A link is the way back in for someone who has no password, or has forgotten it.
    knows_old = user.has_usable_password() and not request.session.get(CAME_BY_LINK)
    return _password_page(request, user, PasswordChangeForm if knows_old else SetPasswordForm)


def _password_page(request: HttpRequest, user: User, kind: type[SetPasswordForm]) -> HttpResponse:
    form = kind(user, request.POST or None)
    form.fields["new_password1"].help_text = "At least 8 characters, and not a common password."
    form.fields["new_password2"].help_text = ""
    if not form.is_valid():
        return render(request, "accounts/password.html", {"form": form, "person": user})
    set_password(user, form.cleaned_data["new_password1"])
    login(request, user)
    request.session.pop(CAME_BY_LINK, None)
    messages.success(request, f"Password saved. Sign in with it as {user.username}.")
    return redirect("/")


@login_not_required
def reset_password(request: HttpRequest) -> HttpResponse:
    form = ResetForm(request.POST or None)
    if settings.EMAIL_HOST and form.is_valid():
        tasks.reset_password.delay(form.cleaned_data["email"])
    context = {"form": form, "can_mail": bool(settings.EMAIL_HOST), "asked": form.is_valid()}
    return render(request, "accounts/reset.html", context)


@admin_required
def audit_trail(request: HttpRequest) -> HttpResponse:
    form = TrailForm(request.GET)
    entries = trail.matching(**form.cleaned_data) if form.is_valid() else trail.matching().none()
    page = Paginator(entries, ENTRIES_A_PAGE).get_page(request.GET.get("page"))
    return render(request, "accounts/trail.html", {"form": form, "page": page, "rows": trail.rows(list(page))})


@admin_required
@never_cache
def keys(request: HttpRequest) -> HttpResponse:
    form, secret = KeyForm(request.POST or None), None
    if form.is_valid():
        # Shown in this reply and not after a redirect, which would have to store it in the session.
        secret = create_key(form.cleaned_data["name"], form.cleaned_data["role"], signed_in(request))
        form = KeyForm()
    return render(request, "accounts/keys.html", {"form": form, "secret": secret, "keys": ApiKey.objects.all()})


@admin_required
@require_POST
def revoke(request: HttpRequest, key_id: int) -> HttpResponse:
    key = get_object_or_404(ApiKey, pk=key_id)
    revoke_key(key, signed_in(request))
    messages.success(request, f"Revoked the key {key.name}.")
    return redirect("accounts:keys")
