"""The `tiebreak` command."""

import click

from tiebreak.commands.analyze import analyze


@click.group()
def main() -> None:
    """Experiments for search teams."""


main.add_command(analyze)
