"""One process of `tiebreak serve`: `web HOST PORT WORKERS`, `worker QUEUE` or `beat`."""

import os
import signal
import sys
import threading
import time
import warnings

# Pages and ingest may hold half of them. More threads make every request slower.
WEB_THREADS = 16


def web(host: str, port: str, workers: str) -> None:
    from granian.cli import cli

    options = ["--interface=wsgi", "--no-ws", "--log-level=error", f"--blocking-threads={WEB_THREADS}"]
    cli([*options, f"--host={host}", f"--port={port}", f"--workers={workers}", "tiebreak.wsgi:application"])


def worker(queue: str) -> None:
    # deltalake does not survive a fork, so tasks run in this process, which is replaced if it dies.
    alone = ["--pool=solo", "--without-gossip", "--without-mingle", "--without-heartbeat"]
    _celery("worker", f"--queues={queue}", f"--hostname={queue}@%h", *alone)


def beat() -> None:
    from tiebreak import paths

    while paths.preparing().exists():
        time.sleep(0.2)
    _celery("beat")


def _celery(*args: str) -> None:
    from celery.exceptions import SecurityWarning
    from celery.signals import setup_logging

    from tiebreak import boot
    from tiebreak.celery import app

    os.environ["CELERY_SKIP_CHECKS"] = "1"  # The parent runs them.
    warnings.simplefilter("ignore", SecurityWarning)  # It is given to anyone in the sudo group.
    setup_logging.connect(lambda **_: None, weak=False)  # With a receiver, Celery leaves Django's logging alone.
    boot.setup()
    app.start(["--quiet", *args])


def _die_with_parent() -> None:
    # The parent holds the other end of stdin, which closes however the parent ends.
    os.read(sys.stdin.fileno(), 1)
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    threading.Thread(target=_die_with_parent, daemon=True).start()
    globals()[sys.argv[1]](*sys.argv[2:])
