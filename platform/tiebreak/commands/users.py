import click

from ingest.errors import InputError
from tiebreak import boot


@click.group()
def users() -> None:
    """Add people, and print sign-in links."""


@users.command()
@click.argument("name")
@click.option("--role", type=click.Choice(["viewer", "analyst", "admin"], False), default="analyst", show_default=True)
@click.option("--email", default="", help="Where their password resets go.")
@boot.database()
def add(name: str, role: str, email: str) -> None:
    """Add a person, and print the one-time link to send them."""
    from accounts.users import create_user, sign_in_path, site_url

    click.echo(site_url() + sign_in_path(create_user(name, role, email=email)))


@users.command()
@click.argument("name", required=False)
@boot.database()
def link(name: str | None) -> None:
    """Print a one-time sign-in link for NAME, or for the first admin. It also lets them set a new password."""
    from accounts.models import User
    from accounts.users import first_admin, record, sign_in_path, site_url

    user = User.objects.filter(username=name).first() if name else first_admin()
    if user is None:
        raise InputError(f"There is no user named {name}. `tiebreak users add` adds one.")
    if not user.is_active:
        raise InputError(f"{name} is deactivated. An admin can reactivate them on the People page.")
    record(None, "link", user)
    click.echo(site_url() + sign_in_path(user))
