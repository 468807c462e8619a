"""Runs a whole installation: the web server, a worker for each queue, and beat."""

import errno
import fcntl
import http.client
import ipaddress
import os
import shlex
import shutil
import signal
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Protocol

import click
from django.conf import settings
from django.core import checks
from django.db import connections

from ingest.errors import InputError
from tiebreak import boot, paths
from tiebreak.celery import waiting
from tiebreak.supervisor import Supervisor

DEFAULT_PORT = 8000
START_SECONDS = 120
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Feed(Protocol):
    """A source of simulated data."""

    def prepare(self) -> None:
        """Called once the workers are up. Pages and the schedule wait for it."""

    def top_up(self) -> None:
        """Called every minute from then on."""


def serve(host: str, port: int, feed: Feed | None = None, workers: int = 1) -> None:
    """Serve TIEBREAK_HOME until a signal comes."""
    for number in STOP_SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # Respect nohup.
            signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt), _only_server():
        address = _free_address(host, port)
        boot.ready()
        url = _url(host, address, port)
        if feed:
            paths.preparing().touch()
        else:
            paths.preparing().unlink(missing_ok=True)
        with _processes(host, address, port, workers) as supervisor:
            _check()  # While the children start.
            _wait_until_up(supervisor, address, port)
            (paths.home() / "address").write_text(url)
            supervisor.keep_alive()
            if feed:
                click.echo(f"Preparing the simulated experiments at {url}. This takes about half a minute.")
                feed.prepare()
                paths.preparing().unlink()
            _announce(url)
            _idle(feed)


def _idle(feed: Feed | None) -> None:
    while True:
        connections.close_all()
        time.sleep(60)
        if feed:
            feed.top_up()


@contextmanager
def _only_server() -> Iterator[None]:
    boot.setup()
    with (paths.home() / "server.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            from accounts.users import site_url

            raise InputError(
                f"Another Tiebreak server is using {paths.home()}, at {site_url()}. "
                "Stop it, or set TIEBREAK_HOME to another folder."
            ) from None
        yield


def _free_address(host: str, port: int) -> str:
    """The host's IP address. Granian would share a busy port with another Granian, so it is tried here first."""
    try:
        with socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET) as trial:
            return trial.getsockname()[0]
    except (OSError, TypeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise InputError(f"Port {port} is in use. Choose another with --port, or PORT= with make.") from None
        raise InputError(f"Cannot listen on {host}, port {port}: {error}") from None


def _listens_everywhere(address: str) -> bool:
    return ipaddress.ip_address(address).is_unspecified


def _in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def _reachable(address: str) -> str:
    if not _listens_everywhere(address):
        return address
    return "::1" if ":" in address else "127.0.0.1"


def _url(host: str, address: str, port: int) -> str:
    return f"http://{_in_url(_reachable(address) if _listens_everywhere(address) else host)}:{port}"


@contextmanager
def _processes(host: str, address: str, port: int, workers: int) -> Iterator[Supervisor]:
    for queue in settings.WORKER_QUEUES:
        waiting(queue)  # Creates the broker's tables, which the children would race to do.
    names = os.environ.get("TIEBREAK_ALLOWED_HOSTS") or ("*" if _listens_everywhere(address) else "")
    hosts = f"{names} {_in_url(host)} {_in_url(address)}"
    env = {
        **os.environ,
        "TIEBREAK_HOME": str(paths.home()),
        "TIEBREAK_ALLOWED_HOSTS": hosts,
        "TIEBREAK_COMMAND": _command(),
    }
    web = ["web", address, str(port), str(workers)]
    supervisor = Supervisor([web, *(["worker", queue] for queue in settings.WORKER_QUEUES), ["beat"]], env)
    try:
        yield supervisor
    finally:
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)
        supervisor.stop()


def _check() -> None:
    if problems := [str(problem) for problem in checks.run_checks() if problem.is_serious()]:
        raise InputError("\n".join(problems))


def _wait_until_up(supervisor: Supervisor, address: str, port: int) -> None:
    deadline = time.monotonic() + START_SECONDS
    while not _healthy(_reachable(address), port):
        for child in supervisor.children:
            if not child.running:
                raise InputError(f"'{child.name}' could not start. Its error is above.")
        if time.monotonic() > deadline:
            raise InputError(f"The web server did not answer within {START_SECONDS} seconds.")
        time.sleep(0.05)


def _healthy(address: str, port: int) -> bool:
    with suppress(OSError, http.client.HTTPException), closing(http.client.HTTPConnection(address, port, 5)) as web:
        web.request("GET", "/healthz")
        return web.getresponse().status == 200
    return False


def _announce(url: str) -> None:
    from accounts.users import first_admin, sign_in_path

    admin = first_admin()
    if admin.has_usable_password():
        way_in = f"as {admin.username}, with your password"
    else:
        way_in = click.style(url + sign_in_path(admin), fg="cyan")
    click.echo(
        f"\n  {click.style('Tiebreak', bold=True)} is running at {click.style(url, bold=True)}\n\n"
        f"  Sign in   {way_in}\n"
        f"  New link  {_command()} users link\n"
        f"  Data      {paths.home()}\n\n"
        "  A sign-in link works once. Ctrl-C stops everything.\n"
    )


def _command() -> str:
    """What to type in another terminal to reach this installation."""
    own, on_path = Path(sys.argv[0]).resolve(), shutil.which("tiebreak")
    program = "tiebreak" if on_path and Path(on_path).resolve() == own else shlex.quote(str(own))
    return f"TIEBREAK_HOME={shlex.quote(str(paths.home()))} {program}" if os.environ.get("TIEBREAK_HOME") else program
