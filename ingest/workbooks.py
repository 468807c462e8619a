"""A workbook's sheet, written as CSV so that one reader deals with titles, empty rows and cells of mixed types."""

import csv
import io
import zipfile
from datetime import date, datetime, time
from typing import IO, Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from ingest import limits
from ingest.errors import InputError
from ingest.mapping import Mapping
from ingest.sources import Source

# Excel keeps 15 digits of a number.
_EXACT_BELOW = 1e15


def write_sheet(source: Source, mapping: Mapping, out: IO[str]) -> None:
    try:
        sheet = _choose(_open(source), mapping.sheet)
        if not sheet.end:
            raise InputError(f"the sheet {sheet.name} is empty.")
        if (sheet.end[0] + 1) * (sheet.end[1] + 1) > limits.SHEET_CELLS:
            raise InputError(f"a sheet may span at most {limits.SHEET_CELLS:,} cells. Save it as CSV.")
        rows, mark = sheet.iter_rows(preserve_errors=True), mapping.decimal or "."
        csv.writer(out).writerows([cell if type(cell) is str else _text(cell, mark) for cell in row] for row in rows)
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise InputError(f"cannot be read as a workbook: {error}. Unpack an archive first.") from error


def sheet_names(source: Source) -> list[str]:
    try:
        return _open(source).sheet_names
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, ValueError):
        return []


def _open(source: Source) -> CalamineWorkbook:
    contents = io.BytesIO(source.whole(limits.WHOLE_FILE_BYTES, "a workbook"))
    if source.head.startswith(b"PK"):
        size = sum(part.file_size for part in zipfile.ZipFile(contents).infolist())
        source.check_expansion(size, source.size)
        if size > limits.WHOLE_FILE_BYTES:
            raise InputError(f"a workbook may unpack to at most {limits.WHOLE_FILE_BYTES // limits.MB} MB. Use CSV.")
    contents.seek(0)
    return CalamineWorkbook.from_filelike(contents)


def _choose(workbook: CalamineWorkbook, wanted: str | None) -> CalamineSheet:
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if wanted is not None:
        names = [sheet.name for sheet in sheets if sheet.name.strip().casefold() == wanted.strip().casefold()]
        if not names:
            raise InputError(f"there is no sheet named {wanted!r}. The sheets are: {', '.join(workbook.sheet_names)}.")
        return workbook.get_sheet_by_name(names[0], load_merged_cells=False)
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    shown = (workbook.get_sheet_by_name(name, load_merged_cells=False) for name in visible)
    # A sheet of notes has one column, or one row.
    tables = [sheet for sheet in shown if sheet.height > 1 and sheet.width > 1]
    if len(tables) > 1:
        raise InputError(f"it has several sheets: {', '.join(sheet.name for sheet in tables)}. Choose with --sheet.")
    if not tables:
        raise InputError("no sheet holds a table.")
    return tables[0]


def _text(cell: Any, decimal_mark: str) -> str:
    match cell:
        case bool():
            return str(cell).lower()
        case float() | int() if abs(cell) >= _EXACT_BELOW:
            return f"{cell:.14E}"
        case float() if cell.is_integer():
            return str(int(cell))
        case float():
            return str(cell).replace(".", decimal_mark)
        case datetime():
            return cell.isoformat()
        case date():
            return datetime.combine(cell, time()).isoformat()
        case CellError():
            return cell.value
    return str(cell)
