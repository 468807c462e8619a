"""Simulated logs for the benchmarks, generated once and kept in the system's temporary folder."""

import getpass
import hashlib
import tempfile
from pathlib import Path

import click
import pyarrow.parquet as pq
from msgspec.structs import replace

from tiebreak import simulator
from tiebreak.simulator.behaviour import simulate, simulate_in_chunks
from tiebreak.simulator.events import render
from tiebreak.simulator.logs import write_parquet
from tiebreak.simulator.scenario import Arm, Effect, Scenario

SCENARIO = Scenario(arms=(Arm("control"), Arm("treatment", Effect(satisfaction=0.02))))
SEED = 1


def event_log(events: int, scenario: Scenario = SCENARIO) -> Path:
    """A Parquet file of about so many events, the users' history included."""
    source = b"".join(path.read_bytes() for path in sorted(Path(simulator.__file__).parent.glob("*.py")))
    digest = hashlib.sha256(source + repr((scenario, SEED)).encode()).hexdigest()[:12]
    path = Path(tempfile.gettempdir()) / f"tiebreak-benchmarks-{getpass.getuser()}" / f"{events}-{digest}.parquet"
    if not path.exists():
        click.echo(f"Simulating about {events:,} events into {path}", err=True)
        path.parent.mkdir(mode=0o700, exist_ok=True)
        _generate(path, events, scenario)
    return path


def count_events(path: Path) -> int:
    return pq.read_metadata(path).num_rows


def _generate(path: Path, events: int, scenario: Scenario) -> None:
    per_user = len(render(simulate(scenario, SEED))) / scenario.users
    scenario = replace(scenario, users=max(round(events / per_user), 1))
    partial = path.with_suffix(".partial")
    write_parquet(partial, map(render, simulate_in_chunks(scenario, SEED)))
    partial.rename(path)
