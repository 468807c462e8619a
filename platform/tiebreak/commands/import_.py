import json
from typing import TYPE_CHECKING, Any

import click

from ingest.mapping import Mapping
from tiebreak.commands.progress import progress_bar
from tiebreak.commands.reading import reading_options

if TYPE_CHECKING:
    from ingest.importing import FileImport, Imported


@click.command("import")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
@reading_options
def import_(files: tuple[str, ...], as_json: bool, mapping: Mapping) -> None:
    """Add event files to the store.

    Takes CSV, TSV, Excel, JSON, JSON Lines and Parquet, gzipped or not. Rejected rows are reported and the rest are
    kept. A file that was imported before is skipped.
    """
    imported = _import_with_progress(files, mapping)
    if as_json:
        summary = {"accepted": imported.accepted, "rejected": imported.rejected}
        click.echo(json.dumps(summary | {"files": [_file_json(file) for file in imported.files]}))
    else:
        for file in imported.files:
            _print_file(file)


def _import_with_progress(files: tuple[str, ...], mapping: Mapping) -> "Imported":
    from tiebreak import boot

    boot.ready()
    from ingest.importing import import_files

    with progress_bar() as report:
        return import_files(files, lambda fraction: report(fraction, "Importing"), mapping)


def _file_json(file: "FileImport") -> dict[str, Any]:
    reasons = [
        {"reason": reason, "count": count, "first_rows": file.first_rows[reason]}
        for reason, count in file.reasons.most_common()
    ]
    counts = {"accepted": file.accepted, "reasons": reasons, "left_out": dict(file.skipped)}
    return {"file": file.path, "already_imported": file.already_imported} | counts


def _print_file(file: "FileImport") -> None:
    if file.already_imported:
        click.echo(f"{file.path}: already imported, so nothing changed")
        return
    click.echo(f"{file.path}: {file.accepted:,} imported, {file.reasons.total():,} rejected")
    for reason, count in file.reasons.most_common():
        rows = file.first_rows[reason]
        where = ", ".join(map(str, rows)) + (", ..." if count > len(rows) else "")
        click.echo(f"  {count:>7,}  {reason} ({'row' if count == 1 else 'rows'} {where})")
    for reason, count in file.skipped.most_common():
        click.echo(f"  {count:>7,}  left out: {reason}")
