"""An offline report as JSON, as a file that stands alone, or in the terminal."""

from pathlib import Path

import click
import msgspec

from analysis.offline.report import Report


def as_json(report: Report) -> bytes:
    """The report, with the keys of `extra` at the top level."""
    parts = msgspec.structs.asdict(report)
    extra = parts.pop("extra")
    return msgspec.json.format(msgspec.json.encode(parts | extra))


def show(report: Report, json: bool, html: Path | None) -> None:
    # The file comes first, since printing ends the command when a reader such as `head` closes the pipe.
    if html:
        _save(report, html)
    if json:
        click.echo(as_json(report))
    else:
        from rich.console import Console

        from analysis.offline.terminal import print_report

        print_report(report, Console())


def _save(report: Report, path: Path) -> None:
    from analysis.offline.html import render

    try:
        path.write_text(render(report), encoding="utf-8")
    except OSError as error:
        raise click.FileError(str(path), error.strerror) from error
    click.echo(f"Wrote {path}", err=True)
