"""Where an installation keeps its state, and where its templates are."""

import os
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
# A wheel carries the templates inside the package; a checkout keeps them at its root.
TEMPLATE_DIRS = [PACKAGE / "templates", PACKAGE.parent.parent / "templates"]


def home() -> Path:
    return Path(os.environ.get("TIEBREAK_HOME") or "~/.tiebreak").expanduser().resolve()
