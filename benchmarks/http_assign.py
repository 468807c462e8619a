"""Assignment over HTTP, beside GrowthBook's remote evaluation. Each server gets one core, and wrk another."""

import json
import os
import re
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import click
from rich.console import Console
from rich.table import Table

from benchmarks.measure import TIEBREAK, free_port

EXPERIMENTS = 20
CONNECTIONS = 32
COMPARED_USERS = 1000
OURS, PEER = "Tiebreak", "proxy-eval behind Express"
COUNTRIES = ["DE", "FR", "US", "JP"]

_HERE = Path(__file__).parent
# Each request is for a new user, so that no cache could help.
_WRK_SCRIPT = """
local n, countries = 0, {"%s"}
request = function()
  n = n + 1
  local body = '{"user_id": "user-' .. n .. '", "attributes": {"country": "' .. countries[n %% #countries + 1] .. '"}}'
  return wrk.format("POST", nil, nil, body)
end
"""


@click.command("http-assign")
@click.option("--seconds", type=click.IntRange(1, 60), default=5, show_default=True, help="Of each run.")
@click.option("--runs", type=click.IntRange(1, 20), default=5, show_default=True)
def http_assign(seconds: int, runs: int) -> None:
    """Requests a second of POST /api/v1/assign, and of @growthbook/proxy-eval behind Express."""
    server_core, load_core = _cores()
    with tempfile.TemporaryDirectory() as folder, _servers(folder, server_core) as (ports, key):
        _compare(ports, key)
        script = Path(folder, "assign.lua")
        script.write_text(_WRK_SCRIPT % '", "'.join(COUNTRIES))
        wrk = ["taskset", "-c", load_core, "wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "--latency"]
        wrk += ["-s", str(script), *(f"-H{name}: {value}" for name, value in _headers(key).items())]
        # The servers take turns, so that a busy spell of the machine falls on both. The first round warms them up.
        rounds = [{name: _load(wrk, port) for name, port in ports.items()} for _ in range(runs + 1)][1:]
    _report({name: sorted(each[name] for each in rounds) for name in ports})


def _cores() -> list[str]:
    if missing := [program for program in ("node", "taskset", "wrk") if not shutil.which(program)]:
        raise click.ClickException(f"Install {' and '.join(missing)} first.")
    if not (_HERE.parent / "node_modules" / "express").exists():
        raise click.ClickException("Run `npm install` first.")
    if len(cores := sorted(os.sched_getaffinity(0))) < 2:
        raise click.ClickException("This needs two cores.")
    return [str(core) for core in cores[:2]]


@contextmanager
def _servers(folder: str, core: str) -> Iterator[tuple[dict[str, int], str]]:
    env = {**os.environ, "TIEBREAK_HOME": folder, "NODE_ENV": "production"}
    admin, key = (
        subprocess.check_output([TIEBREAK, "keys", "create", role, "--role", role], env=env, text=True).strip()
        for role in ("admin", "server")
    )
    with ExitStack() as stack:
        ours = free_port()
        stack.enter_context(_running([TIEBREAK, "serve", "--port", str(ours)], core, env, "Ctrl-C"))
        for number in range(EXPERIMENTS):
            _post(ours, admin, "experiments", _experiment(number))
            _post(ours, admin, f"experiments/ranker-{number}/start", {})
        peer, payload = free_port(), f"http://127.0.0.1:{ours}/api/features/{key}"
        stack.enter_context(_running(["node", _HERE / "proxy_eval.mjs", str(peer), payload], core, env, "listening"))
        yield {OURS: ours, PEER: peer}, key


def _experiment(number: int) -> dict[str, Any]:
    variants = [{"key": key, "weight": 1, "params": {"ranker": key}} for key in ("control", "treatment")]
    targeting = {"country": {"$in": COUNTRIES[:3]}} if number % 2 else None
    return {"key": f"ranker-{number}", "variants": variants, "targeting": targeting}


@contextmanager
def _running(command: list[Any], core: str, env: dict[str, str], ready: str) -> Iterator[None]:
    with subprocess.Popen(["taskset", "-c", core, *command], env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            if not any(ready in line for line in process.stdout or ()):
                raise click.ClickException(f"{command[0]} did not start.")
            yield
        finally:
            process.terminate()


def _headers(key: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}


def _post(port: int, key: str, path: str, body: dict[str, Any]) -> Any:
    with closing(HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
        connection.request("POST", f"/api/v1/{path}", json.dumps(body), _headers(key))
        reply = connection.getresponse()
        if reply.status >= 300:
            raise click.ClickException(f"{path} answered {reply.status}: {reply.read().decode()}")
        return json.load(reply)


def _compare(ports: dict[str, int], key: str) -> None:
    for number in range(COMPARED_USERS):
        call = {"user_id": f"user-{number}", "attributes": {"country": COUNTRIES[number % len(COUNTRIES)]}}
        ours, theirs = (_post(port, key, "assign", call) for port in ports.values())
        if ours != theirs or len(ours["assignments"]) < EXPERIMENTS // 2:
            raise click.ClickException(f"For {call}, {OURS} says {ours} and {PEER} says {theirs}.")


def _load(wrk: list[str], port: int) -> tuple[float, str]:
    """Requests a second, and the 99th percentile of latency."""
    output = subprocess.check_output([*wrk, f"http://127.0.0.1:{port}/api/v1/assign"], text=True)
    figures = re.search(r"99%\s+(\S+).*Requests/sec:\s+(\S+)", output, re.DOTALL)
    if not figures or "Non-2xx" in output or "Socket errors" in output:
        raise click.ClickException(f"Some requests failed:\n{output}")
    return float(figures[2]), figures[1]


def _report(results: dict[str, list[tuple[float, str]]]) -> None:
    table = Table("", "Requests a second", "Range", "99% within", box=None)
    medians = {name: statistics.median_low(runs) for name, runs in results.items()}
    for name, runs in results.items():
        table.add_row(name, f"{medians[name][0]:,.0f}", f"{runs[0][0]:,.0f} to {runs[-1][0]:,.0f}", medians[name][1])
    title = f"{EXPERIMENTS} experiments, {CONNECTIONS} connections; the same answers for {COMPARED_USERS:,} users"
    ratio = f"{OURS} serves {medians[OURS][0] / medians[PEER][0]:.1f} times as many."
    Console(highlight=False).print(title, table, ratio, sep="\n")
