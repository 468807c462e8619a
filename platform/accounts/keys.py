"""API keys. Only a digest is stored; a key has 192 random bits, so a fast hash is enough."""

import hashlib
import secrets

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from ninja.errors import HttpError

from accounts import audit
from accounts.cache import Live
from accounts.models import ApiKey

PREFIX = "tb_"


def active_keys() -> QuerySet[ApiKey]:
    return ApiKey.objects.filter(revoked_at=None)


known_keys = Live(lambda: {key.digest: key for key in active_keys()})


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def find_key(secret: str) -> ApiKey | None:
    digest = _digest(secret)
    if key := known_keys.get().get(digest):
        return key
    # Another process may have made it since the last reload.
    if not known_keys.refresh():
        raise HttpError(503, "This API key cannot be checked while the database is away. Try again.")
    return known_keys.get().get(digest)


@transaction.atomic
def create_key(name: str, role: str, actor: audit.Actor = None) -> str:
    """The new key, which cannot be read again."""
    secret = PREFIX + secrets.token_hex(24)
    key = ApiKey(name=name.strip(), role=role, digest=_digest(secret), hint=secret[:9])
    key.full_clean(validate_constraints=False)
    key.save()
    _record(actor, "key.create", key)
    return secret


def revoke_key(key: ApiKey, actor: audit.Actor = None) -> None:
    with transaction.atomic():
        if active_keys().filter(pk=key.pk).update(revoked_at=timezone.now()):
            _record(actor, "key.revoke", key)
    known_keys.invalidate()


def _record(actor: audit.Actor, action: str, key: ApiKey) -> None:
    audit.record(actor, action, f"key:{key.pk}", {"name": key.name, "role": key.role})
