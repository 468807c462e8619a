import click
from rich.console import Console
from rich.table import Table

from ingest.errors import InputError
from tiebreak import boot


@click.group()
def keys() -> None:
    """Create, list and revoke API keys."""


@keys.command()
@click.argument("name")
@click.option("--role", required=True, type=click.Choice(["browser", "client", "server", "admin"], False))
@boot.database()
def create(name: str, role: str) -> None:
    """Print a new key. It cannot be shown again."""
    from accounts.keys import create_key

    click.echo(create_key(name, role))


@keys.command("list")
@boot.database()
def list_() -> None:
    """List the keys, newest first."""
    from accounts.models import ApiKey

    table = Table("Id", "Name", "Role", "Key", "Created", "Status", box=None, pad_edge=False)
    for key in ApiKey.objects.all():
        status = "revoked" if key.revoked_at else "active"
        table.add_row(str(key.pk), key.name, key.role, f"{key.hint}…", f"{key.created_at:%Y-%m-%d}", status)
    Console(markup=False, emoji=False).print(table)


@keys.command()
@click.argument("name_or_id")
@boot.database()
def revoke(name_or_id: str) -> None:
    """Revoke a key. A running server refuses it within about a second."""
    from accounts.keys import active_keys, revoke_key

    active = active_keys()
    found = [key for key in active if str(key.pk) == name_or_id] or [key for key in active if key.name == name_or_id]
    if not found:
        raise InputError("No active key has that name or id. `tiebreak keys list` shows them.")
    if len(found) > 1:
        raise InputError(f"Several keys have that name. Give one id: {', '.join(str(key.pk) for key in found)}.")
    revoke_key(found[0])
    click.echo(f"Revoked the key {found[0].name}.")
