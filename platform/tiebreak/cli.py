"""The `tiebreak` command. A subcommand is imported only when it runs, which keeps `--help` quick."""

import keyword
from importlib import import_module
from typing import Any

import click

from ingest.errors import InputError

COMMANDS = {
    "serve": "Run the web server, the workers and the scheduler.",
    "demo": "The same, with simulated experiments, apart from real data.",
    "analyze": "Analyse an event log or a per-user table, with no server.",
    "clicks": "Fit click models, to tell position from relevance.",
    "replay": "Estimate from a log what a new policy or ranking would have earned.",
    "power": "Plan an experiment's users and days, or the effect it can find.",
    "offline": "Compare rankers' runs on judged queries.",
    "import": "Load event files into the store.",
    "mappings": "Suggest, list and show mappings for files with your own columns.",
    "imports": "List and undo imports.",
    "keys": "Create, list and revoke API keys.",
    "users": "Add people, and print sign-in links.",
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        name = f"{cmd_name}_" if keyword.iskeyword(cmd_name) else cmd_name
        return getattr(import_module(f"tiebreak.commands.{name}"), name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="tiebreak", prog_name="tiebreak")
def main() -> None:
    """Experiments for search teams. State lives in TIEBREAK_HOME (default: ~/.tiebreak)."""
