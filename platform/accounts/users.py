"""People, and the one-time links that let them in without a password."""

from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.db import transaction
from django.urls import reverse

from accounts import audit
from accounts.models import User, UserRole


class _LinkTokens(PasswordResetTokenGenerator):
    key_salt = "accounts.sign-in-link"

    def _make_hash_value(self, user: User, timestamp: int) -> str:
        # Django drops the microseconds, which would let a link outlive two sign-ins within one second.
        return f"{user.pk}{user.password}{user.last_login}{timestamp}"


@transaction.atomic
def create_user(username: str, role: str, actor: audit.Actor = None) -> User:
    user = User(username=username, role=role)
    user.set_unusable_password()
    user.full_clean()
    user.save()
    audit.record(actor, "user.create", f"user:{user.pk}", {"username": user.username, "role": role})
    return user


@transaction.atomic
def first_admin() -> User:
    """The oldest admin, who is created with no password when there is none."""
    return User.objects.filter(role=UserRole.ADMIN).order_by("pk").first() or create_user("admin", UserRole.ADMIN)


def sign_in_path(user: User) -> str:
    """A path that signs the user in. It stops working at their next sign-in, or after a day."""
    return reverse("accounts:link", args=[user.pk, _LinkTokens().make_token(user)])


def user_of_link(user_id: int, token: str) -> User | None:
    user = User.objects.filter(pk=user_id, is_active=True).first()
    return user if _LinkTokens().check_token(user, token) else None
