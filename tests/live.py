"""Runs the real `tiebreak` command, for tests that need real processes."""

import os
import socket
import subprocess
import sys
import time
from pathlib import Path

TIEBREAK = str(Path(sys.executable).with_name("tiebreak"))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.1)
    return value


class Server:
    def __init__(self, home, *options):
        self.options = options
        self.home = home
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = home.with_suffix(".log")
        self.env = {**os.environ, "TIEBREAK_HOME": str(home)}

    def __enter__(self):
        with self.log.open("w") as log:
            command = [TIEBREAK, "serve", "--port", str(self.port), *self.options]
            self.process = subprocess.Popen(command, env=self.env, stdout=log, stderr=log)
        try:
            wait_for(lambda: "Ctrl-C" in self.log.read_text() or self.process.poll() is not None, 120)
            assert self.process.poll() is None, self.log.read_text()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error):
        self.process.terminate()
        self.process.wait(30)

    def run(self, *args, check=True):
        """Run a `tiebreak` command on this server's home, and return the finished process."""
        done = subprocess.run([TIEBREAK, *map(str, args)], env=self.env, capture_output=True, text=True, timeout=300)
        assert not (check and done.returncode), done.stderr
        return done

    def key(self, role):
        return self.run("keys", "create", f"test-{role}", "--role", role).stdout.strip()

    @property
    def sign_in_url(self):
        """A new one-time link for the admin."""
        return self.run("users", "link").stdout.strip()
