"""Events over HTTP, beside a Django view that writes them to PostgreSQL. Both commit to disk before they answer."""

import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from http.client import HTTPConnection
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import click
import msgspec
import psycopg
import pyarrow.parquet as pq
from rich.console import Console
from rich.table import Table

from benchmarks.data import event_log
from benchmarks.measure import TIEBREAK, free_port
from tiebreak.child import WEB_THREADS
from tiebreak.simulator.logs import records

EVENTS = 50_000
_PATIENCE_SECONDS = 120


class Server(NamedTuple):
    port: int
    key: str
    # Whether acknowledged events are still on their way to the store.
    is_behind: Callable[[], bool]
    count_stored: Callable[[], int]


@click.command()
@click.option("--seconds", type=click.IntRange(1, 600), default=30, show_default=True, help="Of sending, in each run.")
@click.option("--connections", type=click.IntRange(1, 256), default=16, show_default=True)
@click.option("--batch", "batches", type=click.IntRange(1, 10_000), multiple=True, default=(10, 100, 1000))
def ingest(seconds: int, connections: int, batches: tuple[int, ...]) -> None:
    """Events a second into the store by POST /api/v1/events, and into PostgreSQL by Django's bulk_create."""
    events = records(pq.read_table(event_log(EVENTS)))
    table = Table("Batch", "Tiebreak", "Django and PostgreSQL", "Ratio", box=None)
    with _ours() as ours, _peer(ours.key) as peer:
        for size in batches:
            bodies = [msgspec.json.encode(events[at : at + size]) for at in range(0, len(events) - size + 1, size)]
            rates = [_rate(server, bodies, size, connections, seconds) for server in (ours, peer)]
            table.add_row(f"{size:,}", *(f"{rate:,.0f}" for rate in rates), f"{rates[0] / rates[1]:.1f}")
    title = f"Simulated events a second until all are stored; {connections} connections, {os.cpu_count()} cores"
    Console(highlight=False).print(title, table, sep="\n")


def _rate(server: Server, bodies: list[bytes], size: int, connections: int, seconds: int) -> float:
    _load(server, bodies, size, connections, 0.5)  # A warm-up.
    before, start = server.count_stored(), time.perf_counter()
    sent = _load(server, bodies, size, connections, seconds)
    elapsed = time.perf_counter() - start
    if (stored := server.count_stored() - before) != sent:
        raise click.ClickException(f"{sent:,} events were acknowledged, but {stored:,} were stored.")
    return sent / elapsed


def _load(server: Server, bodies: list[bytes], size: int, connections: int, seconds: float) -> int:
    """Sends the bodies in order, round and round, and then waits until they are stored."""
    turns, end = count(), time.perf_counter() + seconds
    with ThreadPoolExecutor(connections) as pool:
        for sender in [pool.submit(_send, server, bodies, turns, end) for _ in range(connections)]:
            sender.result()
    _wait(lambda: not server.is_behind(), "the events to be stored")
    return next(turns) * size


def _send(server: Server, bodies: list[bytes], turns: Iterator[int], end: float) -> None:
    headers = {"Authorization": f"Bearer {server.key}", "Content-Type": "application/json"}
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=_PATIENCE_SECONDS)) as connection:
        while time.perf_counter() < end:
            connection.request("POST", "/api/v1/events", bodies[next(turns) % len(bodies)], headers)
            reply = connection.getresponse()
            text = reply.read()
            if reply.status != 202:
                raise click.ClickException(f"A batch was answered with {reply.status}: {text.decode()}")


def _wait(ready: Callable[[], bool], what: str) -> None:
    end = time.monotonic() + _PATIENCE_SECONDS
    while not ready():
        if time.monotonic() > end:
            raise click.ClickException(f"Gave up waiting for {what}.")
        time.sleep(0.02)


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def _serving(command: list[Any], port: int, env: dict[str, str]) -> Iterator[None]:
    with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL) as process:
        try:
            _wait(partial(_listens, port), f"{command[0]} to start")
            yield
        finally:
            process.terminate()


@contextmanager
def _ours() -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as home:
        env, port = {**os.environ, "TIEBREAK_HOME": home}, free_port()
        key = subprocess.check_output([TIEBREAK, "keys", "create", "load", "--role", "server"], env=env, text=True)
        with (
            _serving([TIEBREAK, "serve", "--port", str(port)], port, env),
            closing(sqlite3.connect(Path(home, "tiebreak.sqlite3"))) as database,
        ):
            waiting = partial(_value, database, "SELECT EXISTS (SELECT 1 FROM ingest_inboxbatch)")
            yield Server(port, key.strip(), waiting, partial(_count_events, Path(home, "events")))


def _count_events(store: Path) -> int:
    from deltalake import DeltaTable

    return sum(pq.read_metadata(file).num_rows for file in DeltaTable(store).file_uris())


def _value(database: Any, sql: str) -> Any:
    return database.execute(sql).fetchall()[0][0]


@contextmanager
def _peer(key: str) -> Iterator[Server]:
    with ExitStack() as stack:
        database_port, port = stack.enter_context(_postgresql()), free_port()
        env = {**os.environ, "PGHOST": "127.0.0.1", "PGPORT": str(database_port), "PGUSER": "peer", "PEER_KEY": key}
        env.pop("DJANGO_SETTINGS_MODULE", None)
        subprocess.run([sys.executable, "-m", "benchmarks.ingest_peer"], env=env, check=True)
        granian = [sys.executable, "-m", "granian", "--interface=wsgi", "--no-ws", "--log-level=error"]
        granian += [f"--blocking-threads={WEB_THREADS}", f"--port={port}", "benchmarks.ingest_peer:application"]
        stack.enter_context(_serving(granian, port, env))
        address = f"postgresql://peer@127.0.0.1:{database_port}/postgres"
        database = stack.enter_context(psycopg.connect(address, autocommit=True))
        yield Server(port, key, lambda: False, partial(_value, database, "SELECT count(*) FROM peer_event"))


@contextmanager
def _postgresql() -> Iterator[int]:
    """A new cluster with the default settings, under which a commit waits for the disk."""
    folders = [os.environ["PATH"], *map(str, Path("/usr/lib/postgresql").glob("*/bin"))]
    if not (control := shutil.which("pg_ctl", path=os.pathsep.join(folders))):
        raise click.ClickException("Install PostgreSQL first.")
    user, port = "nobody" if os.geteuid() == 0 else None, free_port()  # It refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        run = partial(subprocess.run, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        run([control, "-D", "data", "initdb", "-o", "--username=peer --auth=trust --encoding=UTF8 --no-sync"])
        run([control, "-D", "data", "-l", "log", "start", "-o", f"-h 127.0.0.1 -p {port} -k ''"])
        try:
            yield port
        finally:
            run([control, "-D", "data", "stop", "--mode=immediate"])
