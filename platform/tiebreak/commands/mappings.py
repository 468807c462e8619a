import json
import shlex

import click

from ingest.errors import InputError
from ingest.mapping import Mapping, Preview, load, presets, preview, save, saved
from ingest.mapping.advice import table_advice
from tiebreak.commands.reading import reading_options

_EVENTS_SHOWN = 3


@click.group()
def mappings() -> None:
    """Mappings read files that have your own columns, event names and conventions."""


@mappings.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("--save", "name", metavar="NAME", help="Keep it, for --mapping NAME and for uploads.")
@reading_options
def suggest(files: tuple[str, ...], name: str | None, mapping: Mapping) -> None:
    """Print a mapping that may fit the files, and what it makes of their first rows.

    Only the mapping goes to stdout. With --mapping, that mapping is tried instead of a suggested one.
    """
    is_chosen = mapping.columns or mapping.constants or mapping.events or mapping.files or mapping.dialect
    shown = preview(files, mapping if is_chosen else None, base=mapping)
    if shown.table:
        raise InputError(f"No mapping is needed. {table_advice(shlex.join(files), shown.table)}")
    if any(file.columns for file in shown.files):
        click.echo(shown.mapping.to_json())
        click.echo(_outcome(shown), err=True)
    if errors := [f"{file.path}: {file.error}" for file in shown.files if file.error]:
        raise InputError("\n".join(errors))
    if name:
        click.echo(f"Saved as {save(name, shown.mapping)}. Use it with --mapping {name.strip().lower()}", err=True)


def _outcome(shown: Preview) -> str:
    lines = [*shown.notes, f"The first rows give {shown.accepted:,} events."]
    lines += [f"  {json.dumps(event, default=str)}" for event in shown.events[:_EVENTS_SHOWN]]
    lines += [f"{count:,} rejected: {reason}" for reason, count in shown.rejected.most_common()]
    lines += [f"{count:,} left out: {reason}" for reason, count in shown.skipped.most_common()]
    if shown.event_names:
        lines.append(f"Event names: {', '.join(repr(name) for name, _ in shown.event_names.most_common(20))}")
    return "\n".join(lines)


@mappings.command("list")
def list_() -> None:
    """List the built-in and saved mappings."""
    for name in [*presets(), *saved()]:
        click.echo(f"{name:<20} {load(name).description}".rstrip())


@mappings.command()
@click.argument("name")
def show(name: str) -> None:
    """Print a mapping as JSON."""
    click.echo(load(name).to_json())
