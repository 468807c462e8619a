"""Each benchmark is a module with one click command, which measures through `measure` and gets its logs from `data`."""

import click

from benchmarks.analyze import analyze
from benchmarks.sensitivity import sensitivity

main = click.Group(commands=[analyze, sensitivity], help="Measure Tiebreak on simulated data.")

if __name__ == "__main__":
    main()
