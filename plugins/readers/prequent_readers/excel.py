"""Excel workbooks."""

import re
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum

from prequent import InputError, Reader, hookimpl, suggest
from prequent_readers.header import DEPTH, header_names, header_row, likeness

# A cell takes far more memory here than in a text file, so the limits are lower.
_MAX_BYTES = 400_000_000
_MAX_CELLS = 30_000_000
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Za-z]+)(\d{1,12})["'][^<>/]*>""")


class Excel(Reader):
    """The sheet and header row of a workbook that hold the named columns."""

    suffixes: ClassVar[tuple[str, ...]] = (".xls", ".xlsx", ".xlsm")

    sheet: str | int | None = None
    """The sheet's name. When left out, the longest that holds the named columns."""

    def read(self, path: Path, columns: Sequence[str]) -> pd.DataFrame:
        try:
            _check_size(path)
            # Opened by content: instruments write xlsx under the suffix .xls.
            with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
                sheet = self._sheet(workbook, columns)
                rows = sheet.to_python(skip_empty_area=False)
        except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError) as error:
            problem = (
                f"This is not a readable workbook ({error}). Save it again as .xlsx without a "
                "password, or set "
            )
            raise InputError([problem, ("data", "reader"), " to csv if it is text."]) from None
        if not rows:
            raise InputError(f"The sheet {sheet.name!r} is empty. Give a table with a header.")
        top = header_row(rows, columns)
        table = pd.DataFrame(
            rows[top + 1 :],
            pd.RangeIndex(top + 2, len(rows) + 1, name="row"),
            header_names(rows[top : top + 3], columns),
            dtype=object,
        )
        table.attrs["advice"] = (
            f"The sheet {sheet.name!r} was read; for another, set ",
            ("data", "reader", "sheet"),
            ".",
        )
        return table

    def _sheet(self, workbook: CalamineWorkbook, columns: Sequence[str]) -> CalamineSheet:
        names = [s.name for s in workbook.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        if self.sheet is not None:
            if str(self.sheet) not in names:
                problem = f"There is no sheet {self.sheet!r}. {suggest(self.sheet, names)}"
                raise InputError(problem, ("sheet",))
            names = [str(self.sheet)]
        if not names:
            raise InputError("The workbook has no sheet of cells. Give a table with a header.")

        def fit(sheet: CalamineSheet) -> tuple[int, bool, int]:
            scores = [likeness(row, columns) for row in sheet.to_python(nrows=DEPTH)]
            found, words = max(scores, default=(0, 0))
            # A cover sheet may mention a name too; only a table sets it among others.
            return found, words > 1, sheet.height

        sheets = (workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        return max(sheets, key=fit)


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
