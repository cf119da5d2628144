"""Excel workbooks."""

import re
import warnings
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum

from prequent import InputError, Reader, hookimpl, listing, suggest
from prequent_readers.header import (
    DEPTH,
    header_names,
    header_row,
    is_data,
    likeness,
    positional_advice,
    titles,
)

# A cell takes far more memory here than in a text file, so the limits are lower.
_MAX_BYTES = 400_000_000
_MAX_CELLS = 30_000_000
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Za-z]+)(\d{1,12})["'][^<>/]*>""")
_STYLES = "xl/styles.xml"
_PERCENT_STYLE = re.compile(rb"""numFmtId=["'](9|10)["']|formatCode=["'][^>]*%""")
_LITERAL = re.compile(r'"[^"]*"|[\\_*].')  # A percent sign in these is only shown.


class Excel(Reader):
    """The sheet and header row of a workbook that hold the named columns."""

    suffixes: ClassVar[tuple[str, ...]] = (".xls", ".xlsx", ".xlsm")

    sheet: str | int | None = None
    """The sheet's name. When left out, the longest that holds the named columns."""

    def read(self, path: Path, columns: Sequence[str]) -> pd.DataFrame:
        return self.tables(path, columns, every=False)[0]

    def tables(self, path: Path, columns: Sequence[str], every: bool = True) -> list[pd.DataFrame]:
        """The sheet's table; or with `every`, those of all sheets that have its header."""
        try:
            _check_size(path)
            # Opened by content: instruments write xlsx under the suffix .xls.
            with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
                best, alike = self._sheets(workbook, columns)
                tables = [_table(path, each, columns) for each in (alike if every else [best])]
        except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError) as error:
            problem = (
                f"This is not a readable workbook ({error}). Save it again as .xlsx without a "
                "password, or set "
            )
            raise InputError([problem, ("data", "reader"), " to csv if it is text."]) from None
        if not every and (others := [each.name for each in alike if each is not best]):
            tables[0].attrs["notes"] = [
                f"Only the sheet {best.name!r} of {path.name} is read, though {listing(others)} "
                "have its header too. The reader's `sheet` chooses."
            ]
        return tables

    def _sheets(
        self, workbook: CalamineWorkbook, columns: Sequence[str]
    ) -> tuple[CalamineSheet, list[CalamineSheet]]:
        """The likeliest sheet, and all that have its header."""
        names = [s.name for s in workbook.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        if self.sheet is not None:
            if str(self.sheet) not in names:
                problem = f"There is no sheet {self.sheet!r}. {suggest(self.sheet, names)}"
                raise InputError(problem, ("sheet",))
            names = [str(self.sheet)]
        if not names:
            raise InputError("The workbook has no sheet of cells. Give a table with a header.")
        sheets = {name: workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names}
        headers = {
            name: max(sheet.to_python(nrows=DEPTH), key=lambda r: likeness(r, columns), default=[])
            for name, sheet in sheets.items()
        }

        def fit(name: str) -> tuple[int, bool, int]:
            found, words = likeness(headers[name], columns)
            # A cover sheet may mention a name too; only a table sets it among others.
            return found, words > 1, sheets[name].height

        best = max(names, key=fit)
        return sheets[best], [sheets[name] for name in names if headers[name] == headers[best]]


def _table(path: Path, sheet: CalamineSheet, columns: Sequence[str]) -> pd.DataFrame:
    rows = sheet.to_python(skip_empty_area=False)
    if not rows:
        raise InputError(f"The sheet {sheet.name!r} is empty. Give a table with a header.")
    top = header_row(rows, columns)
    first = top if is_data(rows[top], columns) else top + 1
    names, scaled = header_names(rows[top : top + 3], columns), set()
    for row, column in _percent_cells(path, sheet.name):
        if first <= row < len(rows) and column < len(names):
            cell = rows[row][column]
            if isinstance(cell, float | int):
                rows[row][column] = float(f"{cell * 100:.15g}")
                scaled.add(names[column])
    index = pd.RangeIndex(first + 1, len(rows) + 1, name="row")
    table = pd.DataFrame(rows[first:], index, names, dtype=object)
    table.attrs["titles"] = titles(rows[:top])
    table.attrs["percent"] = sorted(scaled)
    table.attrs["advice"] = (
        *positional_advice(names),
        *(
            f"The sheet {sheet.name!r} was read; for another, set ",
            ("data", "reader", "sheet"),
            ".",
        ),
    )
    return table


def _percent_cells(path: Path, sheet: str) -> list[tuple[int, int]]:
    """The rows and columns, from 0, of cells that show 0.02 as 2%. Calamine reads no formats."""
    if not zipfile.is_zipfile(path):
        return []
    with zipfile.ZipFile(path) as archive:
        if _STYLES not in archive.namelist() or not _PERCENT_STYLE.search(archive.read(_STYLES)):
            return []
    import openpyxl

    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        cells = openpyxl.load_workbook(file, read_only=True, data_only=True)[sheet]
        cells.reset_dimensions()
        return [
            (cell.row - 1, cell.column - 1)
            for row in cells.iter_rows()
            for cell in row
            if cell.value is not None and "%" in _LITERAL.sub("", cell.number_format)
        ]


def _check_size(path: Path) -> None:
    """Refuse what would not fit in memory: a sheet is held whole, out to its farthest cell."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        if size > _MAX_BYTES:
            raise InputError(
                f"The workbook unpacks to {size // 10**6:,} MB; the limit is "
                f"{_MAX_BYTES // 10**6:,} MB. Save the table as CSV or Parquet."
            )
        for member in archive.infolist():
            height, width = _extent(archive, member)
            if height * width > _MAX_CELLS:
                raise InputError(
                    f"A sheet reaches row {height:,} and column {width:,}; the limit is "
                    f"{_MAX_CELLS:,} cells. Clear stray cells, or save the table as CSV."
                )


def _extent(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> tuple[int, int]:
    """The last filled row and column. Reading to the end also proves the stated size true."""
    height, letters, tail = 0, {b""}, b""
    with archive.open(member) as file:
        while chunk := file.read(2**22):
            if cells := _FILLED_CELL.findall(tail + chunk):
                letters.update(column for column, _ in cells)
                height = max(height, *(int(row) for _, row in cells))
            tail = chunk[-200:]
    last = max(letters, key=lambda column: (len(column), column.upper())).upper()[:9]
    return height, sum((letter - 64) * 26**place for place, letter in enumerate(last[::-1]))


@hookimpl
def prequent_readers() -> dict[str, type[Reader]]:
    return {"excel": Excel}
