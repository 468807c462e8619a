import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest


@pytest.fixture
def sqlite():
    """The product's own settings, which put the database in a file."""


@pytest.fixture
def postgresql():
    """A server of its own, reached by a socket in its folder."""
    initdb = shutil.which("initdb") or next(Path("/usr/lib/postgresql").glob("*/bin/initdb"), None)
    if not initdb:
        pytest.skip("PostgreSQL is not installed")
    user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:

        def run(program, *arguments):
            command = [Path(initdb).with_name(program), "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        if user:
            shutil.chown(folder, user)
        run("initdb", "--no-sync", "--auth=trust", "--username=tiebreak", "--encoding=UTF8")
        run("pg_ctl", "start", "-l", f"{folder}/log", "-o", f"-F -k {folder} -c listen_addresses=")
        yield {"ENGINE": "django.db.backends.postgresql", "HOST": folder, "NAME": "postgres", "USER": "tiebreak"}
        run("pg_ctl", "stop", "-m", "immediate")


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_simultaneous_starts_and_ramps_never_get_the_same_buckets(database, request):
    command = [sys.executable, "-m", "tests.assignment.allocation.race", json.dumps(request.getfixturevalue(database))]
    environment = os.environ | {"DJANGO_SETTINGS_MODULE": "tests.settings"}
    printed = subprocess.check_output(command, env=environment, cwd=request.config.rootpath, timeout=120)
    held = [[bucket for span in ranges for bucket in range(*span)] for ranges in json.loads(printed)]
    # Six starts take 60%. The other 40% has room for two ramps of 15%.
    assert sorted(map(len, held)) == [1000] * 4 + [2500] * 2
    assert len(set().union(*held)) == 9000
