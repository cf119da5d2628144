"""Delimited text."""

import csv
import gzip
import io
import re
import zlib
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import ClassVar

import chardet
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from pydantic import Field

from prequent import InputError, Reader, hookimpl
from prequent_readers.header import DEPTH, header_names, header_row

_SEPARATORS = "\t;|,"
_HEAD = 2**20
_MAX_COLUMNS = 20_000
_MAX_UNEVEN = 500_000
_FIGURE = re.compile(r"\W*\d[\d\W]*")
_ENCODING, _SEPARATOR = ("data", "reader", "encoding"), ("data", "reader", "separator")


class Csv(Reader):
    """CSV, TSV and other delimited text, plain or gzipped."""

    suffixes: ClassVar[tuple[str, ...]] = ("*",)

    separator: str | None = Field(None, pattern=r"^[\t !#-~]$")
    """The character between cells. Detected when left out."""
    encoding: str | None = None
    """The text encoding, such as `utf-8` or `gbk`. Detected when left out."""

    def read(self, path: Path, columns: Sequence[str]) -> pd.DataFrame:
        content, encoding = self._content(path)
        lines = list(islice(io.StringIO(content[:_HEAD].decode(errors="ignore"), None), DEPTH))
        if not any(line.strip() for line in lines):
            raise InputError("The file is empty. Give a table with a header and rows.")
        top = header_row([_pieces(line) for line in lines], _pieces(",".join(columns)))
        separator = self.separator or _separator(lines[top])
        try:
            rows = csv.reader(lines[top:], delimiter=separator, skipinitialspace=True)
            header, first = next(rows), top + rows.line_num
            names = header_names([header, *islice(rows, 2)], columns) or ["column 1"]
            table = self._body(content, first, separator, len(names))
        except (csv.Error, pa.ArrowInvalid) as error:
            problem = (
                f"The rows do not form a table ({str(error)[:200]}). At most {_MAX_UNEVEN:,} may "
                "differ in length from the header. Mend them, or set "
            )
            raise InputError([problem, _SEPARATOR, "."]) from None
        table.columns = pd.Index(names)
        table.attrs["separator"] = separator
        table.attrs["advice"] = (
            f"The file was read as {encoding} with {separator!r} between cells; if that is wrong, ",
            *("set ", _ENCODING, " or ", _SEPARATOR, "."),
        )
        return table

    def _content(self, path: Path) -> tuple[bytes, str]:
        """The file in UTF-8, and the encoding that it came in."""
        raw = self._unpack(path) if path.suffix.lower() == ".gz" else path.read_bytes()
        encoding = self.encoding or chardet.detect(raw, max_bytes=len(raw) or 1)["encoding"]
        if encoding is None:
            raise InputError(
                ["This is not a text file. Save it as CSV, or set ", ("data", "reader"), "."]
            )
        try:
            return raw.decode(encoding).removeprefix("\ufeff").encode(), encoding
        except (UnicodeError, LookupError) as error:
            problem = f"The file cannot be read as {encoding} ({error}). Set the encoding."
            raise InputError(problem, ("encoding",)) from None

    def _unpack(self, path: Path) -> bytes:
        try:
            with gzip.open(path) as file:
                raw = file.read(self.max_bytes // 2 + 1)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"The archive is damaged ({error}). Fetch it again.") from None
        if len(raw) > self.max_bytes // 2:
            limit = self.max_bytes // 2 // 10**6
            raise InputError(f"The file unpacks to more than the limit of {limit:,} MB. Split it.")
        return raw

    def _body(self, content: bytes, skipped: int, separator: str, width: int) -> pd.DataFrame:
        """The rows below the header, as text, indexed by their numbers."""
        height = max(content.count(b"\n"), content.count(b"\r"))
        if width > _MAX_COLUMNS or height * width > self.max_cells:
            raise InputError(
                f"The table has {height:,} rows of {width:,} columns; the limits are "
                f"{self.max_cells:,} cells and {_MAX_COLUMNS:,} columns. Save a part of it."
            )
        uneven: dict[int, str] = {}

        def set_aside(row: pyarrow.csv.InvalidRow) -> str:
            uneven[row.number] = row.text
            return "skip" if len(uneven) <= _MAX_UNEVEN else "error"

        keys = [str(position) for position in range(width)]
        table: pd.DataFrame = pyarrow.csv.read_csv(
            pa.BufferReader(content if content.endswith((b"\n", b"\r")) else content + b"\n"),
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=16 * _HEAD, skip_rows=skipped, column_names=keys
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.large_string())),
        ).to_pandas()
        numbers = np.arange(skipped + 1, skipped + 1 + len(table) + len(uneven))
        table.index = pd.Index(np.delete(numbers, [row - skipped - 1 for row in uneven]))
        if uneven:
            cells = [_evened(text, row, separator, width) for row, text in uneven.items()]
            table = pd.concat([table, pd.DataFrame(cells, list(uneven), keys)]).sort_index()
        if len(table) and content.count(b'"') % 2 and "\n" in "".join(table.iloc[-1]):
            raise InputError(f"Row {table.index[-1]} opens a quote and never closes it. Close it.")
        return table.rename_axis("row")


def _pieces(line: str) -> list[str]:
    return re.split(f'[{_SEPARATORS}"]', line)


def _separator(header: str) -> str:
    """The header alone is sniffed: titles, footers and decimal commas would mislead."""
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    try:
        return sniffer.sniff(header[:2000], _SEPARATORS).delimiter
    except csv.Error:  # A table of one column.
        return "\t"


def _evened(text: str, row: int, separator: str, width: int) -> list[str]:
    """A row padded or cut to the header's width. Surplus figures mean that cells have shifted."""
    cells = next(
        csv.reader(io.StringIO(text, None), delimiter=separator, skipinitialspace=True), []
    )
    if "".join(cells[width:]).strip() and sum(map(bool, map(_FIGURE.fullmatch, cells))) > 1:
        raise InputError(
            f"Row {row} has {len(cells)} cells under a header of {width}: {text[:80]!r}. "
            f"Put quotes around any value that holds {separator!r}."
        )
    return [*cells, *[""] * (width - len(cells))][:width]


@hookimpl
def prequent_readers() -> dict[str, type[Reader]]:
    return {"csv": Csv}
