"""People, and the one-time links that let them in without a password."""

from typing import Any

from django.conf import settings
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse

from accounts import audit
from accounts.models import User, UserRole


class _LinkTokens(PasswordResetTokenGenerator):
    key_salt = "accounts.sign-in-link"

    def _make_hash_value(self, user: User, timestamp: int) -> str:
        # Django drops the microseconds, which would let a link outlive two sign-ins within one second.
        return f"{user.pk}{user.password}{user.email}{user.last_login}{timestamp}"


@transaction.atomic
def create_user(username: str, role: str, actor: audit.Actor = None, email: str = "") -> User:
    user = User(username=username, role=role, email=email)
    user.set_unusable_password()
    user.full_clean()
    user.save()
    record(actor, "create", user)
    return user


@transaction.atomic
def first_admin() -> User:
    """The oldest active admin, who is created with no password when there is none."""
    return _admins().first() or create_user("admin", UserRole.ADMIN)


@transaction.atomic
def update_user(user_id: int, changes: dict[str, Any], seen: str, actor: audit.Actor) -> User:
    """Changes the role or the address, if the person still has the `version` that the admin saw."""
    user = _locked(user_id)
    if user.version != seen:
        raise ValidationError(f"Someone else has just changed {user.username}. Reload the page to see how.")
    for name, value in changes.items():
        setattr(user, name, value)
    if user.version != seen:
        user.full_clean()
        _save(user, "update", actor)
    return user


@transaction.atomic
def set_active(user_id: int, active: bool, actor: audit.Actor) -> User:
    user = _locked(user_id)
    if user.is_active != active:
        user.is_active = active
        # Sessions and links are signed with the password's hash, so they stay dead after a reactivation.
        user.set_unusable_password()
        _save(user, "reactivate" if active else "deactivate", actor)
    return user


@transaction.atomic
def set_password(user: User, password: str) -> None:
    user.set_password(password)
    user.save(update_fields=["password"])
    record(user, "set_password", user)


def record(actor: audit.Actor, action: str, user: User) -> None:
    state = {"username": user.username, "role": user.role, "email": user.email, "active": user.is_active}
    audit.record(actor, f"user.{action}", f"user:{user.pk}", state)


def _admins() -> QuerySet[User]:
    return User.objects.filter(role=UserRole.ADMIN, is_active=True).order_by("pk")


def _locked(user_id: int) -> User:
    # All admins first, so that two who remove each other take turns.
    list(_admins().select_for_update())
    return User.objects.select_for_update().get(pk=user_id)


def _save(user: User, action: str, actor: audit.Actor) -> None:
    user.save()
    if not _admins().exists():
        raise ValidationError(f"{user.username} is the last admin. Make someone else an admin first.")
    record(actor, action, user)


def sign_in_path(user: User) -> str:
    """A path that signs the user in. It stops working at their next sign-in, or after a day."""
    return reverse("accounts:link", args=[user.pk, _LinkTokens().make_token(user)])


def password_path(user: User) -> str:
    """The same for a link that travels. It opens a form, so a mail scanner or a chat's preview does not use it up."""
    return reverse("accounts:choose_password", args=[user.pk, _LinkTokens().make_token(user)])


def user_of_link(user_id: int, token: str) -> User | None:
    user = User.objects.filter(pk=user_id, is_active=True).first()
    return user if _LinkTokens().check_token(user, token) else None


def site_url() -> str:
    """What links start with. Never a request's Host header, which its sender chooses."""
    served = settings.HOME / "address"
    return settings.PUBLIC_URL or (served.read_text() if served.exists() else "http://127.0.0.1:8000")
