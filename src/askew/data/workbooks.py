"""Read the one sheet of an xlsx workbook that holds a table."""

import io
import re
from collections.abc import Collection
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from askew.core.errors import InputError, one_line
from askew.data.grid import GridRow, filled_rows, grid_records, layout
from askew.data.records import Records, cell_text
from askew.data.workbook_checks import check_workbook

_NOTES_SHEET = re.compile(
    r"\b(notes?|read ?me|about|cover|legend|instructions|dictionary|codebook|metadata)\b", re.I
)


def workbook_records(
    source: str, content: bytes, only: Collection[str] | None, expected: Collection[str]
) -> Records:
    try:
        problems = check_workbook(source, content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = {
            sheet.name: _rows(book.get_sheet_by_name(sheet.name))
            for sheet in book.sheets_metadata
            if sheet.name in problems and sheet.visible == SheetVisibleEnum.Visible
        }
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in Rust is no Exception.
        raise InputError(f"{source} is not a readable workbook ({one_line(error, 100)}).") from None
    used = [name for name, rows in sheets.items() if rows or problems[name]]
    if not used:
        return Records([], [])
    tables = (
        _data_sheets({name: sheets[name] for name in used}, expected) if len(used) > 1 else used
    )
    if len(tables) != 1:
        names = one_line(", ".join(map(repr, tables or used)), 200)
        raise InputError(
            f"{source} has several sheets ({names}). Save the sheet that you want as a separate "
            "file."
        )
    if problem := problems[tables[0]]:
        raise InputError(f"{source}, {problem}.")
    rows = sheets[tables[0]]
    return grid_records(source, iter(rows), layout(rows, expected).header_line, only)


def _data_sheets(sheets: dict[str, list[GridRow]], expected: Collection[str]) -> list[str]:
    """The sheets that may hold the table, as opposed to a cover or notes."""
    layouts = {name: layout(rows, expected) for name, rows in sheets.items()}
    tables = [
        name
        for name, found in layouts.items()
        if found.fitting_rows > 1 and (found.width > 1 or found.known_headers)
    ]
    several_headers = [name for name in tables if layouts[name].known_headers > 1]
    not_notes = [name for name in tables if not _NOTES_SHEET.search(name.replace("_", " "))]
    any_header = [name for name in not_notes if layouts[name].known_headers]
    both = [name for name in several_headers if name in not_notes]
    return both or any_header or several_headers or not_notes or tables


def _rows(sheet: CalamineSheet) -> list[GridRow]:
    cells = [[_text(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False)]
    # A cell that is merged downward shows its value for each of those rows.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or []:
        if top < len(cells) and left < len(cells[top]) and cells[top][left]:
            for row in cells[top + 1 : bottom + 1]:
                row[left] = cells[top][left]
    return list(filled_rows(enumerate(cells, start=1)))


def _text(cell: Any) -> str:
    if isinstance(cell, float) and not cell.is_integer():
        return f"{cell:.15g}"  # As Excel shows it: 0.3, not 0.30000000000000004.
    return cell_text(cell) or ""
