from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from accounts.forms import KeyForm
from accounts.keys import create_key, revoke_key
from accounts.models import ApiKey
from accounts.permissions import admin_required, signed_in
from accounts.users import user_of_link

CAME_BY_LINK = "came_by_link"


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


def change_password(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    # A link is the way back in for someone who has no password, or has forgotten it.
    knows_old = user.has_usable_password() and not request.session.get(CAME_BY_LINK)
    form = (PasswordChangeForm if knows_old else SetPasswordForm)(user, request.POST or None)
    form.fields["new_password1"].help_text = "At least 8 characters, and not a common password."
    form.fields["new_password2"].help_text = ""
    if not form.is_valid():
        return render(request, "accounts/password.html", {"form": form})
    update_session_auth_hash(request, form.save())
    request.session.pop(CAME_BY_LINK, None)
    messages.success(request, f"Password saved. Sign in with it as {user.username}.")
    return redirect("/")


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
