"""Each benchmark is a module with one click command, which measures through `measure` and gets its logs from `data`."""

import click

from benchmarks.analyze import analyze
from benchmarks.clicks import clicks
from benchmarks.http_assign import http_assign
from benchmarks.importing import importing
from benchmarks.ingest import ingest
from benchmarks.interleaving.command import interleaving
from benchmarks.merge import merge
from benchmarks.pages import pages
from benchmarks.queries import queries
from benchmarks.sdk import sdk
from benchmarks.sensitivity import sensitivity

main = click.Group(
    commands=[analyze, clicks, http_assign, importing, ingest, interleaving, merge, pages, queries, sdk, sensitivity],
    help="Measure Tiebreak on simulated data.",
)

if __name__ == "__main__":
    main()
