"""deltalake leaves what it writes to the operating system's cache, where a power cut would lose it."""

import json
import os
from pathlib import Path

from django.conf import settings


def flush(*paths: Path) -> None:
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def flush_commit(version: int) -> None:
    """Wait until a version's log entry, and the files that it adds, are on disk."""
    root = Path(settings.EVENT_STORE)
    entry = root / "_delta_log" / f"{version:020}.json"
    actions = map(json.loads, entry.read_bytes().splitlines())
    flush(*(root / action["add"]["path"] for action in actions if "add" in action), root, entry, entry.parent)
