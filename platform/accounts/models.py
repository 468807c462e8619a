from django.contrib.auth.models import AbstractUser
from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.db.models.functions import Lower


class UserRole(models.TextChoices):
    VIEWER = "viewer"
    ANALYST = "analyst"
    ADMIN = "admin"


class KeyRole(models.TextChoices):
    BROWSER = "browser"
    CLIENT = "client"
    SERVER = "server"
    ADMIN = "admin"


class User(AbstractUser):
    Role = UserRole
    REQUIRED_FIELDS = ["role"]

    role = models.CharField(max_length=10, choices=UserRole, default=UserRole.VIEWER)
    reset_sent_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        constraints = [
            models.CheckConstraint(condition=models.Q(role__in=UserRole.values), name="user_role_known"),
            models.UniqueConstraint(
                Lower("email"),
                condition=~models.Q(email=""),
                name="one_user_an_address",
                violation_error_message="Someone else has this e-mail address.",
            ),
        ]

    @property
    def version(self) -> str:
        """Changes with whatever an admin can edit."""
        return f"{self.role}:{self.email}"

    @property
    def is_admin(self) -> bool:
        return self.role == UserRole.ADMIN

    @property
    def is_analyst(self) -> bool:
        return self.role in (UserRole.ANALYST, UserRole.ADMIN)


class ApiKey(models.Model):
    Role = KeyRole

    name = models.CharField(max_length=100)
    role = models.CharField(max_length=10, choices=KeyRole)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    hint = models.CharField(max_length=10, editable=False, help_text="The key's first characters, to recognise it by")
    created_at = models.DateTimeField(auto_now_add=True)
    revoked_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["-id"]
        constraints = [models.CheckConstraint(condition=models.Q(role__in=KeyRole.values), name="key_role_known")]

    def __str__(self) -> str:
        return self.name


class AuditEntry(models.Model):
    """Who did what. The actor is kept by name, so that an entry outlives its user or key."""

    at = models.DateTimeField(auto_now_add=True)
    actor = models.CharField(max_length=200)
    action = models.CharField(max_length=100)
    target = models.CharField(max_length=200, db_index=True)
    snapshot = models.JSONField(encoder=DjangoJSONEncoder)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.actor}: {self.action} {self.target}"
