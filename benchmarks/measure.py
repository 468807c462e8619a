"""Timing a whole process, and printing the figures."""

import os
import platform
import socket
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import click
from rich.console import Console
from rich.table import Table

TIEBREAK = Path(sys.executable).with_name("tiebreak")

# Linux starts a child's peak memory at its parent's, so the command is run from a process that is small.
_STOPWATCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
code = subprocess.call(sys.argv[2:])
with open(sys.argv[1], "w") as figures:
    print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=figures)
sys.exit(code)
"""
_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Measurement(NamedTuple):
    label: str
    seconds: list[float]
    peak_bytes: int
    output: str


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def measure(label: str, command: Sequence[str | Path], runs: int) -> Measurement:
    """Runs the command from start to exit, several times. The output is that of the last run."""
    seconds, peaks, outputs = zip(*(_run(label, command) for _ in range(runs)), strict=True)
    return Measurement(label, list(seconds), max(peaks), outputs[-1])


def _run(label: str, command: Sequence[str | Path]) -> tuple[float, int, str]:
    with tempfile.NamedTemporaryFile("r") as figures:
        run = subprocess.run([sys.executable, "-c", _STOPWATCH, figures.name, *command], capture_output=True, text=True)
        if run.returncode:
            raise click.ClickException(f"{label} failed:\n{run.stderr}")
        seconds, peak = figures.read().split()
    return float(seconds), int(peak) * _RSS_UNIT, run.stdout


def report(title: str, measurements: Sequence[Measurement]) -> None:
    table = Table("", "Median", "Range", "Runs", "Peak memory", box=None)
    for label, seconds, peak_bytes, _ in measurements:
        times = f"{statistics.median(seconds):.2f} s", f"{min(seconds):.2f} to {max(seconds):.2f} s"
        table.add_row(label, *times, str(len(seconds)), f"{peak_bytes / 1e9:.2f} GB")
    machine = f"{os.cpu_count()} cores, {platform.system()} {platform.machine()}, Python {platform.python_version()}"
    Console(highlight=False).print(title, machine, table, sep="\n")
