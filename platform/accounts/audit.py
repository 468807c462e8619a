"""The audit trail."""

from typing import Any

from accounts.models import ApiKey, AuditEntry, User

Actor = User | ApiKey | None


def actor_name(actor: Actor) -> str:
    if actor is None:
        return "system"
    return actor.username if isinstance(actor, User) else f"key:{actor.name}"


def record(actor: Actor, action: str, target: str, snapshot: dict[str, Any]) -> None:
    """Call this inside the transaction that makes the change."""
    AuditEntry.objects.create(actor=actor_name(actor), action=action, target=target, snapshot=snapshot)
