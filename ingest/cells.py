"""What spreadsheets and database exports do to a CSV's cells: decimal commas, words for nothing, rounded ids."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ingest.errors import InputError

_NOTHING = pa.array(["NULL", "null", "\\N", "#N/A", "N/A", "n/a", "NaN", "nan", "<NA>", "NA"])
_SPACES = r" '’\x{a0}\x{202f}"


def holds(cells: pa.Array, character: str) -> bool:
    """A quick look at the bytes, which spares most columns any slower work. It may see a slice's neighbours."""
    data = cells.buffers()[2]
    return data is not None and bool((np.frombuffer(data, np.uint8) == ord(character)).any())


def without_placeholders(cells: pa.Array) -> pa.Array:
    if not any(holds(cells, letter) for letter in "Nn") or not pc.less(pc.binary_length(cells), 5).true_count:
        return cells
    nothing = pc.is_in(cells, _NOTHING)
    return pc.if_else(nothing, "", cells) if nothing.true_count else cells


def as_ids(name: str, cells: pa.Array) -> pa.Array:
    if holds(cells, "+") and len(rounded := _matching(cells, r"^\d([.,]\d+)?[eE]\+\d\d$")):
        raise InputError(
            f'"{rounded[0]}" in column {name} is an id that a spreadsheet has rounded, so different ids may have '
            "become one. Export the file again, with that column as text."
        )
    # A data frame writes whole numbers in this way once their column has an empty cell.
    if holds(cells, ".") and not pc.match_substring_regex(cells, r"^(\d+\.0)?$").false_count:
        return pc.replace_substring(cells, ".0", "")
    return cells


def _matching(cells: pa.Array, pattern: str) -> pa.Array:
    return cells.filter(pc.match_substring_regex(cells, pattern))


class Decimals:
    """Reads decimal commas. 1,234 and 1.234 could be thousands, so other numbers in the file must settle them."""

    def __init__(self, delimiter: str, given: str | None) -> None:
        # Spreadsheets separate with semicolons where the comma is the decimal mark.
        self.usual = given or ("," if delimiter == ";" else ".")
        self.given = given
        self.marks: set[str] = set()

    def with_points(self, name: str, cells: pa.Array) -> pa.Array:
        if self.usual == "." and "," not in self.marks and not holds(cells, ","):
            return self._spaced(cells)
        cells = self._spaced(cells)
        for mark, other in (",.", ".,"):
            cells = self._ungrouped(cells, mark, other)
        for mark in "" if self.given else ",.":
            self._settle(name, cells, mark)
        return (
            cells
            if self.given == "."
            else pc.replace_substring_regex(cells, r"^([+-]?\d*),(\d+([eE][+-]?\d+)?)$", r"\1.\2")
        )

    @staticmethod
    def _spaced(cells: pa.Array) -> pa.Array:
        if not any(holds(cells, lead) for lead in " '\xc2\xe2"):
            return cells
        grouped = pc.match_substring_regex(cells, rf"^[+-]?\d{{1,3}}([{_SPACES}]\d{{3}})+([.,]\d+)?$")
        return pc.if_else(grouped, pc.replace_substring_regex(cells, f"[{_SPACES}]", ""), cells)

    def _ungrouped(self, cells: pa.Array, mark: str, other: str) -> pa.Array:
        """Without `other` wherever it can only stand between thousands."""
        group, decimals = rf"(\{other}\d{{3}})", rf"\{mark}\d+"
        rest = rf"{group}+({decimals})?" if self.given == mark else rf"({group}+{decimals}|{group}{{2,}})"
        grouped = pc.match_substring_regex(cells, rf"^[+-]?[1-9]\d{{0,2}}{rest}$")
        if not grouped.true_count:
            return cells
        self.marks.add(mark)
        return pc.if_else(grouped, pc.replace_substring(cells, other, ""), cells)

    def _settle(self, name: str, cells: pa.Array, mark: str) -> None:
        marked = _matching(cells, rf"^[+-]?\d*{re.escape(mark)}\d+$")
        unsure = _matching(marked, r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$")
        if len(unsure) < len(marked):
            self.marks.add(mark)
        if len(unsure) and mark not in (self.marks or {self.usual}):
            raise InputError(
                f'"{unsure[0]}" in column {name} could be a decimal or thousands. '
                "Name the decimal mark with --decimal . or --decimal ,"
            )
