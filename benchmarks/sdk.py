"""Local assignment, beside GrowthBook's Python SDK on the same experiment and the same simulated users."""

import asyncio
import gc
import json
import platform
import random
import statistics
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.metadata import version
from typing import Any

import click
from rich.console import Console
from rich.table import Table

from assignment.serving.growthbook import payload
from tiebreak_sdk import Client
from tiebreak_sdk.outbox import MAX_EXPOSURES

KEY = "ranker"
Users = list[tuple[str, dict[str, str]]]
# The CPU seconds of the calling thread, each user's variant, and the number of exposures logged.
Run = tuple[float, list[str | None], int]


def document(layered: bool) -> dict[str, Any]:
    """Nearly all users reach the split, which is the most work: exposures are logged for them."""
    experiment = {
        "key": KEY,
        "seed": "5f1c0a9e7b3d2468",
        "state": "running",
        "variants": [
            {"key": "control", "params": {}, "range": [0, 5000]},
            {"key": "treatment", "params": {"boost": 2}, "range": [5000, 10_000]},
        ],
        "layer": {"key": "ranking", "seed": "c4d2e6f8a0b19753", "ranges": [[0, 9000]]} if layered else None,
        "targeting": {"country": {"$in": ["DE", "FR", "GB", "US"]}},
        "overrides": {},
        "winner": None,
        "holdout": layered,
    }
    holdout = {"key": "holdout", "seed": "9a8b7c6d5e4f3021", "range": [0, 500], "variants": ["held-out", "rest"]}
    return {"updated_at": "2026-01-01T00:00:00Z", "holdout": holdout if layered else None, "experiments": [experiment]}


def growthbook_features(layered: bool) -> dict[str, Any]:
    """What the server sends, but with no holdout the condition joins the split, which GrowthBook does faster."""
    definitions = document(layered)
    features = payload(definitions)["features"]
    if not layered:
        split = features[KEY]["rules"][-1]
        features[KEY]["rules"] = [split | {"condition": definitions["experiments"][0]["targeting"]}]
    return features


def simulated_users(count: int, seed: int) -> Users:
    """Made anew for each run, so that not even a string's hash is cached."""
    rng = random.Random(seed)
    countries = rng.choices(["DE", "FR", "GB", "US", "JP"], [3, 2, 2, 2, 1], k=count)
    return [(f"user-{seed}{n:07}", {"country": country, "device": "phone"}) for n, country in enumerate(countries)]


@contextmanager
def serving(definitions: dict[str, Any]) -> Iterator[str]:
    """The URL of a stand-in for the server, which takes events without reading them."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.answer(200, definitions)

        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["Content-Length"]))
            self.answer(202, {"rejected": []})

        def answer(self, status: int, body: object) -> None:
            self.send_response_only(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def run_tiebreak(url: str, users: Users, logs: bool) -> tuple[Run, float]:
    """Also gives the CPU seconds of all threads, up to the last event's delivery."""
    with Client(url, "benchmark", timeout=60) as client:
        call = client.assign if logs else client.peek
        everything, start = time.process_time(), time.thread_time()
        variants = [call(KEY, user, attributes).variant for user, attributes in users]
        seconds = time.thread_time() - start
        client.flush()
        return (seconds, variants, client.stats.sent), time.process_time() - everything


def _names(values: list[Any]) -> list[str | None]:
    return [value["variant"] for value in values]


def run_reused_instance(features: dict[str, Any], users: Users, track: Callable[..., None] | None) -> tuple[float, Any]:
    from growthbook import GrowthBook

    book, variants = GrowthBook(features=features, on_experiment_viewed=track), []
    start = time.thread_time()
    for _, attributes in users:
        book.set_attributes(attributes)
        variants.append(book.eval_feature(KEY).value)
    return time.thread_time() - start, _names(variants)


def run_shared_client(features: dict[str, Any], users: Users, track: Callable[..., None] | None) -> tuple[float, Any]:
    from growthbook import GrowthBookClient, Options, UserContext

    async def run() -> tuple[float, Any]:
        client = GrowthBookClient(Options(on_experiment_viewed=track))
        await client.set_features(features)
        start = time.thread_time()
        variants = [(await client.eval_feature(KEY, UserContext(attributes=a))).value for _, a in users]
        return time.thread_time() - start, _names(variants)

    return asyncio.run(run())


def run_growthbook(way: Callable[..., tuple[float, Any]], features: dict[str, Any], users: Users, logs: bool) -> Run:
    """Its tracking callback does the least that one can: it appends to a list."""
    tracked = []

    def track(experiment: Any, result: Any, user_context: Any) -> None:
        tracked.append((experiment.key, result.key, user_context.attributes))

    with_ids = [(user, {"id": user, **attributes}) for user, attributes in users]
    gc.collect()
    return *way(features, with_ids, track if logs else None), len(tracked)


def compare(layered: bool, logs: bool, count: int, runs: int) -> dict[str, float]:
    """Median microseconds a user. The contenders take turns, and must agree in every run."""
    seconds = defaultdict(list)
    features = growthbook_features(layered)
    with serving(document(layered)) as url:
        for seed in range(runs):
            users = simulated_users(count, seed)
            gc.collect()
            (ours, *answers), with_delivery = run_tiebreak(url, users, logs)
            seconds["ours"].append(ours)
            seconds["with delivery"].append(with_delivery)
            for name, way in ("reused", run_reused_instance), ("shared", run_shared_client):
                theirs, *their_answers = run_growthbook(way, features, simulated_users(count, seed), logs)
                if their_answers != answers:
                    raise click.ClickException("GrowthBook and Tiebreak gave different variants or exposures.")
                seconds[name].append(theirs)
    return {name: statistics.median(times) / count * 1e6 for name, times in seconds.items()}


@click.command()
@click.option("--users", type=click.IntRange(1, MAX_EXPOSURES // 2), default=20_000, show_default=True)
@click.option("--runs", type=click.IntRange(1), default=5, show_default=True)
def sdk(users: int, runs: int) -> None:
    """Time `assign` and `peek` beside GrowthBook's Python SDK."""
    columns = "Tiebreak", "GrowthBook, one instance", "GrowthBook, async client", "Ratio", "Tiebreak with delivery"
    table = Table("Experiment", "Call", *columns, box=None)
    for layered, label in (False, "targeting"), (True, "+ layer, holdout"):
        for logs, call in (False, "peek"), (True, "assign"):
            us = compare(layered, logs, users, runs)
            times = (f"{us[name]:.2f} µs" for name in ("ours", "reused", "shared"))
            ratio = min(us["reused"], us["shared"]) / us["ours"]
            table.add_row(label, call, *times, f"{ratio:.1f}×", f"{us['with delivery']:.2f} µs" if logs else "")
    title = f"CPU time a call, median of {runs} runs of {users:,} distinct users. Variants and exposure counts agree."
    versions = f"Python {platform.python_version()}, growthbook {version('growthbook')}"
    Console(highlight=False, width=120).print(title, versions, table, sep="\n")
