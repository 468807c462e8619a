import time

import click
from rich.console import Console
from rich.table import Table

from ingest.errors import InputError
from tiebreak import boot


@click.group()
def imports() -> None:
    """List and undo imports."""


@imports.command("list")
@boot.database()
def list_() -> None:
    """List the imports, newest first."""
    from analysis.uploads.undoing import state_of
    from ingest import importing
    from ingest.models import Import

    importing.settle()
    table = Table("Id", "When (UTC)", "By", "Files", "Events", "Rejected", "State", box=None, pad_edge=False)
    for record in Import.objects.select_related("undo"):
        names, counts = ", ".join(file.name for file in record.files), (f"{record.accepted:,}", f"{record.rejected:,}")
        when = f"{record.created_at:%Y-%m-%d %H:%M}"
        table.add_row(str(record.pk), when, record.actor, names, *counts, state_of(record))
    Console(markup=False, emoji=False).print(table)


@imports.command()
@click.argument("number", metavar="ID", type=click.IntRange(1, 2**62))
@boot.database()
def undo(number: int) -> None:
    """Remove an import's events. The server then refreshes the results that it touched."""
    from analysis import jobs
    from analysis.models import Undo
    from analysis.uploads import undoing
    from assignment.writes import Conflict
    from ingest import importing
    from ingest.models import Import

    importing.settle()
    if (record := Import.objects.filter(pk=number).first()) is None:
        raise InputError("No import has that id. `tiebreak imports list` shows them.")
    try:
        job = undoing.request_undo(record, None)
    except Conflict as error:
        raise InputError(str(error)) from error
    # A running server's worker may take the job first.
    while job.state != "idle":
        jobs.run(Undo, job.pk, undoing.run)
        time.sleep(0.1)
        job.refresh_from_db()
        if job.error:
            raise InputError(job.error)
    click.echo(f"{record} is undone: {record.accepted:,} events were removed.")
