import click


@click.command()
def analyze() -> None:
    """Analyse an event log or a per-user table, with no server."""
