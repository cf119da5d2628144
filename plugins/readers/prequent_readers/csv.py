"""Delimited text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from pydantic import Field

from prequent import InputError, Reader, hookimpl
from prequent_readers import aligned
from prequent_readers.header import (
    DEPTH,
    header_names,
    header_row,
    is_data,
    likeness,
    positional_advice,
    titles,
)
from prequent_readers.text import read_text

_SEPARATORS = "\t;|,"
_TWO_SPACES = "  "
_HEAD = 2**20
_AS_TEXT = {pa.large_string(): pd.StringDtype("pyarrow")}
"""pandas 2 would make a Python object of each cell, which takes six times as long."""
_MAX_COLUMNS = 20_000
_MAX_UNEVEN = 500_000
_FIGURE = re.compile(r"\W*\d[\d\W]*")
_ENCODING, _SEPARATOR = ("data", "reader", "encoding"), ("data", "reader", "separator")


class Csv(Reader):
    """CSV, TSV, columns aligned with spaces and other delimited text, plain or gzipped."""

    suffixes: ClassVar[tuple[str, ...]] = ("*",)

    separator: str | None = Field(None, pattern=r"^[\t !#-~]$")
    """The character between cells. Detected when left out."""
    encoding: str | None = None
    """The text encoding, such as `utf-8` or `gbk`. Detected when left out."""

    def read(self, path: Path, columns: Sequence[str]) -> pd.DataFrame:
        content, encoding = read_text(path, self.encoding)
        lines = _first_lines(content)
        if not any(line.strip() for line in lines):
            raise InputError("The file is empty. Give a table with a header and rows.")
        try:
            top, shown = _header(lines, columns, self.separator)
            separator = "\t" if shown.startswith(" ") and not self.separator else shown
            if separator != shown:
                every = io.StringIO(content.decode(), None).readlines()
                content = aligned.with_tabs(every, top, phrases=shown == _TWO_SPACES)
                lines = _first_lines(content)
            rows = csv.reader(lines[top:], delimiter=separator, skipinitialspace=True)
            header = next(rows)
            first = top if is_data(header, columns) else top + rows.line_num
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
        table.attrs["titles"] = titles(_split(lines[:top], separator))
        if not (self.encoding or encoding.lower().startswith(("ascii", "utf"))):
            note = f"{path.name} is read as {encoding}. If names look wrong, set its `encoding`."
            table.attrs["notes"] = [note]
        table.attrs["advice"] = (
            *positional_advice(names),
            f"The file was read as {encoding} with {shown!r} between cells; if that is wrong, ",
            *("set ", _ENCODING, " or ", _SEPARATOR, "."),
        )
        return table

    def _body(self, content: bytes, skipped: int, separator: str, width: int) -> pd.DataFrame:
        """The rows below the header, as text, indexed by their numbers."""
        height = max(_count(content, end) if end in content else 0 for end in b"\n\r")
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
                newlines_in_values=b'"' in content,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(column_types=_kinds(content, separator, keys)),
        ).to_pandas(types_mapper=_AS_TEXT.get)
        numbers = pd.RangeIndex(skipped + 1, skipped + 1 + len(table) + len(uneven))
        table.index = numbers.delete([row - skipped - 1 for row in uneven]) if uneven else numbers
        if uneven:
            cells = [_evened(text, row, separator, width) for row, text in uneven.items()]
            table = pd.concat(
                [table.astype(str), pd.DataFrame(cells, list(uneven), keys)]
            ).sort_index()
        if len(table) and "\n" in "".join(table.iloc[-1]) and content.count(b'"') % 2:
            raise InputError(f"Row {table.index[-1]} opens a quote and never closes it. Close it.")
        table.index.name = "row"
        return table


def _count(content: bytes, byte: int) -> int:
    """Five times as fast as `bytes.count`."""
    every = np.frombuffer(content, np.uint8)
    parts = (every[at : at + _HEAD] for at in range(0, len(every), _HEAD))
    return sum(int(np.count_nonzero(part == byte)) for part in parts)


def _kinds(content: bytes, separator: str, keys: list[str]) -> dict[str, pa.DataType]:
    """All text. In a long file, one that repeats, as names and days do, is held only once."""
    kinds = dict.fromkeys(keys, pa.large_string())
    if len(content) > _HEAD:
        rows = [line.split(separator.encode()) for line in content[: _HEAD // 4].splitlines()]
        columns = zip(*(row for row in rows if len(row) == len(keys)), strict=True)
        for key, cells in zip(keys, columns, strict=False):
            if len(set(cells)) < len(cells) / 3:
                kinds[key] = pa.dictionary(pa.int32(), pa.string())
    return kinds


def _first_lines(content: bytes) -> list[str]:
    return list(islice(io.StringIO(content[:_HEAD].decode(errors="ignore"), None), DEPTH))


def _header(lines: list[str], columns: Sequence[str], stated: str | None) -> tuple[int, str]:
    """The header's line and the separator: by the wanted names, or else by the rows' widths."""
    wanted = [each for each in _pieces(",".join(columns)) if each]
    pieces = [_pieces(line) for line in lines]
    top = header_row(pieces, wanted)
    named = 0 if stated else likeness(pieces[top], wanted)[0]
    if named == len(wanted) > 0 and len(pieces[top]) > 1:
        return top, _separator(lines[top])
    tables = {each: _split(lines, each) for each in stated or (*_SEPARATORS, " ", _TWO_SPACES)}

    def fit(separator: str) -> tuple[bool, int, bool]:
        rows = tables[separator]
        width, count = max(Counter(map(len, filter(None, rows))).most_common(1), default=(0, 0))
        found = max(likeness(row, columns)[0] for row in rows)
        even = width > 1 and 2 * count > sum(map(bool, rows))
        # A title may hold a wanted word, but a table that has a separator is not aligned text.
        return even and separator in _SEPARATORS, found, even

    separator = max(tables, key=fit)
    if named and (separator in _SEPARATORS or named >= fit(separator)[1]):
        return top, _separator(lines[top])
    return header_row(tables[separator], columns), separator


def _split(lines: list[str], separator: str) -> list[list[str]]:
    if separator.startswith(" "):
        return [[f[0] for f in aligned.fields(line, separator == _TWO_SPACES)] for line in lines]
    parts = (line if separator in line else line[:1000] for line in lines)  # A cell has a limit.
    return [next(csv.reader([each], delimiter=separator, skipinitialspace=True)) for each in parts]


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
