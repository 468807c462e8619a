"""Each benchmark is a module with one click command, which measures through `measure` and gets its logs from `data`."""

import click

from benchmarks.analyze import analyze

main = click.Group(commands=[analyze], help="Time Tiebreak on simulated data.")

if __name__ == "__main__":
    main()
