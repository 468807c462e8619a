"""How a team's files differ from Tiebreak's own names and conventions."""

import codecs
from typing import Any, Literal
from zoneinfo import ZoneInfo

import msgspec

from ingest.errors import InputError
from ingest.fields import FIELDS

Unit = Literal["s", "ms"]
ATTRIBUTE = "attributes."
# What a row can say of the click that shares it.
OF_CLICK = ("clicked", "click_timestamp")


class Mapping(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """`Mapping()` reads Tiebreak's own names, and so does any mapping for the fields that it does not name."""

    description: str = ""
    # A field, or attributes.NAME, and the column or dotted path that holds it. Of several, the first that is filled.
    columns: dict[str, str | list[str]] = {}
    # A field's value wherever a row has none.
    constants: dict[str, str] = {}
    # An event's name in the files, and its type. Null leaves those rows out.
    events: dict[str, str | None] = {}
    # A pattern for a file's name, such as orders*, and the type of its rows.
    files: dict[str, str] = {}
    # A search's row also holds its click, if it has one.
    click_in_row: bool = False
    # For logs with no search ids. A click then belongs to its user's latest search.
    derive_search_ids: bool = False
    # Another product's JSON. It is also recognised unasked.
    dialect: Literal["ubi", "algolia", "solr"] | None = None
    # Of times that name no zone.
    timezone: str = "UTC"
    # Whether 03/04/2026 is in April. Unset, the file's other dates must settle it.
    day_first: bool | None = None
    # The decimal mark. Unset, the file's separator and other numbers must settle it.
    decimal: Literal[".", ","] | None = None
    encoding: str = "utf-8"
    sheet: str | None = None
    # Unset, it is 1, and a file with many zeros is refused.
    position_base: Literal[0, 1] | None = None
    page_base: Literal[0, 1] = 1
    # Between the items of results and teams, where a cell is not JSON.
    list_separator: str | None = None
    dwell_unit: Unit = "s"
    latency_unit: Unit = "ms"

    def __post_init__(self) -> None:
        for name in (*self.columns, *self.constants):
            if name not in (*FIELDS, *OF_CLICK) and not (name.startswith(ATTRIBUTE) and name != ATTRIBUTE):
                raise InputError(
                    f"{name!r:.80} is not a field. The fields are {', '.join(FIELDS)} and attributes.NAME."
                )
        if self.list_separator == "":
            raise InputError("list_separator must not be empty.")
        _check_timezone(self.timezone)
        _check_encoding(self.encoding)

    @property
    def is_utf8(self) -> bool:
        return codecs.lookup(self.encoding).name in ("utf-8", "utf-8-sig")

    def paths(self, field: str) -> list[str]:
        given = self.columns.get(field, [])
        return [given] if isinstance(given, str) else given

    def changed(self, **changes: Any) -> "Mapping":
        """A copy with each change that is not None."""
        return Mapping(**msgspec.structs.asdict(self) | {k: v for k, v in changes.items() if v is not None})

    def to_json(self) -> str:
        return msgspec.json.format(msgspec.json.encode(self)).decode()

    @staticmethod
    def from_json(text: str | bytes) -> "Mapping":
        try:
            return msgspec.json.decode(text, type=Mapping)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise InputError(f"The mapping cannot be read: {error}") from error


def _check_timezone(name: str) -> None:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise InputError(f"{name!r:.80} is not a time zone. Give one such as UTC or Europe/Berlin.") from None


def _check_encoding(name: str) -> None:
    try:
        "a".encode(codecs.lookup(name).name)
    except (LookupError, ValueError):
        raise InputError(f"{name!r:.80} is not an encoding. Give one such as cp1252 or utf-16.") from None
