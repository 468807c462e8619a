"""Getting Django and the database ready, for the commands that need them."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager

import django
from django.apps import apps
from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor

from ingest.errors import InputError
from tiebreak import paths


@contextmanager
def _using_home() -> Iterator[None]:
    try:
        yield
    except (OSError, DatabaseError) as error:
        raise InputError(f"Cannot keep data in {paths.home()} (set by TIEBREAK_HOME): {error}") from error


@_using_home()
def setup() -> None:
    if not apps.ready:
        # Not a default: the shell's value may belong to another Django project.
        os.environ["DJANGO_SETTINGS_MODULE"] = "tiebreak.settings"
        django.setup()


@_using_home()
def ready() -> None:
    """Set Django up, and migrate if the database is behind."""
    setup()
    with (settings.HOME / "migrate.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)


@contextmanager
def database() -> Iterator[None]:
    """For a command that uses models: gets ready, and turns a value they refuse into one message."""
    ready()
    try:
        yield
    except ValidationError as error:
        raise InputError(" ".join(f"{name}: {' '.join(texts)}" for name, texts in error.message_dict.items())) from None
