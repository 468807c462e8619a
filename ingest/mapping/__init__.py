"""Reading files that have a team's own columns, names and conventions."""

from typing import TYPE_CHECKING, Any

from ingest.mapping.library import load, presets, save, saved
from ingest.mapping.model import Mapping

if TYPE_CHECKING:
    from ingest.mapping.previewing import Preview, preview

__all__ = ["Mapping", "Preview", "load", "presets", "preview", "save", "saved"]


def __getattr__(name: str) -> Any:
    # A preview runs the readers, which themselves import this package.
    if name in ("Preview", "preview"):
        from ingest.mapping import previewing

        return getattr(previewing, name)
    raise AttributeError(name)
