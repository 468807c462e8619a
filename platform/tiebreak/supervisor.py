"""Keeps child processes running, and leaves none behind."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

from tiebreak import paths

GRACE_SECONDS = 3
MAX_RESTART_DELAY = 10
logger = logging.getLogger(__name__)


class Child:
    """A process of tiebreak.child, in a group of its own so that its descendants can be ended with it."""

    def __init__(self, args: Sequence[str], env: Mapping[str, str]) -> None:
        self.name = " ".join(args)
        self._command = [sys.executable, "-m", "tiebreak.child", *args]
        self._env = env
        self._delay = 0.0
        self._start()

    def _start(self) -> None:
        self._process = subprocess.Popen(
            self._command,
            env=self._env,
            cwd=paths.home(),
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            start_new_session=True,
        )
        self._started = time.monotonic()
        self._restart_at: float | None = None

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def revive(self) -> None:
        """Restart the process if it has ended, after a delay that grows while it keeps failing."""
        now = time.monotonic()
        if self._restart_at is None and not self.running:
            self.kill()
            self._delay = min(2 * self._delay + 0.5, MAX_RESTART_DELAY) if now - self._started < 60 else 0
            self._restart_at = now + self._delay
            logger.warning("'%s' ended with status %s; starting it again", self.name, self._process.returncode)
        if self._restart_at is not None and now >= self._restart_at:
            self._start()

    def terminate(self) -> None:
        self._process.terminate()

    def kill(self) -> None:
        if self._restart_at is None:  # Otherwise the group is gone, and its id may be another's.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.communicate()


class Supervisor:
    def __init__(self, commands: Sequence[Sequence[str]], env: Mapping[str, str]) -> None:
        self.children = [Child(args, env) for args in commands]
        self._stopping = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)

    def keep_alive(self) -> None:
        self._watcher.start()

    def _watch(self) -> None:
        while not self._stopping.wait(0.25):
            for child in self.children:
                try:
                    child.revive()
                except OSError as error:
                    logger.error("Cannot start '%s': %s", child.name, error)

    def stop(self) -> None:
        """Ask, then insist. Work that is cut short is due again at the next start."""
        self._stopping.set()
        if self._watcher.is_alive():
            self._watcher.join()
        for child in self.children:
            child.terminate()
        deadline = time.monotonic() + GRACE_SECONDS
        while time.monotonic() < deadline and any(child.running for child in self.children):
            time.sleep(0.05)
        for child in self.children:
            child.kill()
