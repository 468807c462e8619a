"""Mappings by name. They are JSON files, so that analysing a file needs no database."""

import re
from pathlib import Path

from ingest import limits
from ingest.errors import InputError
from ingest.home import home
from ingest.mapping.model import Mapping

_PRESETS = Path(__file__).parent / "presets"
_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")


def presets() -> list[str]:
    return _names(_PRESETS)


def saved() -> list[str]:
    return _names(home() / "mappings")


def _names(folder: Path) -> list[str]:
    return sorted(path.stem for path in folder.glob("*.json"))


def load(name_or_path: str | Path, *, files: bool = True) -> Mapping:
    """A preset, a saved mapping or a JSON file. A name that came over HTTP must be loaded with `files=False`."""
    name = str(name_or_path)
    for folder in (_PRESETS, home() / "mappings"):
        if name.lower() in _names(folder):
            return _read(folder / f"{name.lower()}.json")
    if files and ("." in name or "/" in name):
        return _read(Path(name))
    raise InputError(f"There is no mapping named {name!r:.80}. The mappings are: {', '.join(presets() + saved())}.")


def _read(path: Path) -> Mapping:
    try:
        with path.open(encoding="utf-8-sig") as file:
            return Mapping.from_json(file.read(limits.MB))
    except (OSError, ValueError, InputError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from error


def save(name: str, mapping: Mapping) -> Path:
    """Replaces a saved mapping of the same name."""
    name = name.strip().lower()
    if not _NAME.fullmatch(name):
        raise InputError("A mapping's name is up to 64 letters, digits, hyphens and underscores.")
    if name in presets():
        raise InputError(f"{name} is a built-in mapping. Choose another name.")
    path = home() / "mappings" / f"{name}.json"
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.write_text(mapping.to_json() + "\n", encoding="utf-8")
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}") from error
    return path
