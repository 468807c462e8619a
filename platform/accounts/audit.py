"""The audit trail."""

from typing import Any

from accounts.models import ApiKey, AuditEntry, User

Actor = User | ApiKey | None


def actor_name(actor: Actor) -> str:
    if actor is None:
        return "system"
    return actor.username if isinstance(actor, User) else f"key:{actor.name}"


def record(actor: Actor | str, action: str, target: str, snapshot: dict[str, Any]) -> None:
    """Call this inside the transaction that makes the change. Background work gives the name of whoever asked."""
    name = actor if isinstance(actor, str) else actor_name(actor)
    AuditEntry.objects.create(actor=name, action=action, target=target, snapshot=snapshot)
