"""A mapping fitted to one file: where each field is in it, and what its rows are when it has no type."""

import re
from collections.abc import Sequence
from fnmatch import fnmatch
from types import ModuleType

from ingest import fields
from ingest.errors import InputError
from ingest.glance import Glance
from ingest.mapping import algolia, paths, solr, ubi
from ingest.mapping.model import ATTRIBUTE, Mapping
from ingest.mapping.suggesting import likely_columns
from ingest.sources import column_key, match_columns

DIALECTS: dict[str, ModuleType] = {"ubi": ubi, "algolia": algolia, "solr": solr}
_ATTRIBUTE = re.compile(r"\s*attributes\s*\.\s*(.*\S)\s*", re.IGNORECASE)
_TYPE_IN_NAME = {
    "click": "click",
    "dwell": "dwell",
    "exposure|assignment": "exposure",
    "purchase|order": "purchase",
    "cart": "add_to_cart",
    "conversion": "conversion",
    "impression": "impression",
    "search|quer": "search",
}


class Unmapped(InputError):
    """The file's columns are not those that the mapping reads."""


def dialect_of(file: Glance, mapping: Mapping) -> str | None:
    if file.header is not None or mapping.columns:
        return None
    return next((name for name, dialect in DIALECTS.items() if dialect.looks_like(file.records)), None)


def fit(file: Glance, mapping: Mapping) -> Mapping:
    """The result's `columns` lists everything that is to be read, in the file's own spelling."""
    if dialect := mapping.dialect or dialect_of(file, mapping):
        return _in_dialect(file, mapping, dialect)
    columns = _own_columns(file)
    for field in mapping.columns:
        # A file that lacks the mapped column may still have Tiebreak's own.
        if found := _found(file, mapping.paths(field)):
            columns[field] = found
    taken = {path for field in mapping.columns for path in columns.get(field, [])}
    columns = {field: own for field, own in columns.items() if field in mapping.columns or own[0] not in taken}
    if "attributes" in columns and file.header and any(name.startswith(ATTRIBUTE) for name in columns):
        raise InputError("it has both an attributes column and attributes.NAME columns. Keep one kind.")
    constants = dict(mapping.constants)
    named = next((kind for pattern, kind in mapping.files.items() if fnmatch(file.name.lower(), pattern.lower())), None)
    fitted = mapping.changed(columns=columns, constants=constants | ({"type": named} if named else {}))
    return _completed(file, fitted, given=mapping) if file.keys else fitted


def _in_dialect(file: Glance, mapping: Mapping, dialect: str) -> Mapping:
    if file.header is not None:
        raise InputError(f"the {dialect} mapping reads JSON, and this is a table. Name its columns in a mapping.")
    if mapping.columns or mapping.constants or mapping.events or mapping.timezone != "UTC":
        raise InputError(f"{dialect} files are read as they are: columns, constants, events and timezone do not apply.")
    return mapping.changed(dialect=dialect)


def _own_columns(file: Glance) -> dict[str, list[str]]:
    # JSON may bring a field in any later line.
    columns = {name: [name] for name in fields.FIELDS} if file.header is None else {}
    if file.header is None:
        for name, key in _respelled(file):
            columns[name].append(key)
    else:
        columns = {name: [file.header[at]] for name, at in match_columns(file.header, (), fields.FIELDS).items()}
    return columns | {ATTRIBUTE + found[1]: [key] for key in file.keys if (found := _ATTRIBUTE.fullmatch(key))}


def _respelled(file: Glance) -> list[tuple[str, str]]:
    names = {column_key(name): name for name in fields.FIELDS}
    return [(names[column_key(key)], key) for key in file.keys if column_key(key) in names and key not in fields.FIELDS]


def _found(file: Glance, wanted: Sequence[str]) -> list[str]:
    located = [(path, paths.locate(file.keys, path)) for path in wanted]
    found = [".".join(filter(None, at)) if at else path for path, at in located if at or file.header is None]
    return list(dict.fromkeys(found))


def _completed(file: Glance, fitted: Mapping, given: Mapping) -> Mapping:
    has = {field for field in fitted.columns if _is_in(file, fitted.paths(field))} | fitted.constants.keys()
    missing = [name for name in fields.ALWAYS_REQUIRED if name not in has]
    if missing == ["type"] and (kind := _implied_type(file, has, given)):
        fitted, missing = fitted.changed(constants=fitted.constants | {"type": kind}), []
    if missing:
        columns = ", ".join(name[:40] for name in file.keys[:50])
        raise Unmapped(f"there is no column named {' or '.join(missing)}. The columns are: {columns}")
    lists = [value for value in file.values(*fitted.paths("results")) if isinstance(value, str) and len(value) > 4]
    if lists and not fitted.list_separator and not any(value.lstrip().startswith("[") for value in lists):
        raise Unmapped(f'results such as "{lists[0]:.40}" are not JSON, so a mapping must name their list_separator.')
    return fitted


def _is_in(file: Glance, wanted: Sequence[str]) -> bool:
    return file.header is not None or any(path in file.keys for path in wanted) or bool(file.values(*wanted))


def _implied_type(file: Glance, has: set[str], mapping: Mapping) -> str | None:
    """None where a column that is not being read, or a second reading of the rows, could change the result."""
    unread = likely_columns(file).keys() - has - {"click_timestamp", "event_id"}
    if unread & {"type", "clicked"} or (unread and not mapping.columns):
        return None
    named = next(
        (kind for words, kind in _TYPE_IN_NAME.items() if re.search(rf"(?<![a-z])({words})", file.name.lower())), None
    )
    of_click = bool(has & {"doc_id", "position", "clicked"})
    if "query" in has:
        if not of_click or mapping.click_in_row:
            return "search"
        return "click" if named == "click" and "search_id" in has and "search" not in file.name.lower() else None
    if named not in (None, "search"):
        return named
    if of_click:
        return None if "value" in has else "click"
    return "exposure" if has & {"variant", "teams"} and "value" not in has else None


def check_columns_exist(files: Sequence[Glance], mapping: Mapping) -> None:
    """A mistyped name would leave its field empty. JSON may bring a field late, so only tables are checked."""
    if any(file.header is None for file in files):
        return
    for field in mapping.columns:
        if not any(_found(file, [*mapping.paths(field), field]) for file in files):
            columns = ", ".join(dict.fromkeys(name[:40] for file in files for name in file.keys[:50]))
            wanted = " or ".join(mapping.paths(field))
            raise InputError(f"The mapping reads {field} from {wanted}, but the columns are: {columns}")
