"""Where an installation keeps its state, and where its templates are."""

from pathlib import Path

from ingest.home import home as home

PACKAGE = Path(__file__).resolve().parent
# A wheel carries the templates inside the package; a checkout keeps them at its root.
TEMPLATE_DIRS = [PACKAGE / "templates", PACKAGE.parent.parent / "templates"]


def preparing() -> Path:
    """While this file exists, pages ask people to wait and nothing is scheduled."""
    return home() / "preparing"
