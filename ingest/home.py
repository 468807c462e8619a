import os
from pathlib import Path


def home() -> Path:
    """The folder that holds all state."""
    return Path(os.environ.get("TIEBREAK_HOME") or "~/.tiebreak").expanduser().resolve()
