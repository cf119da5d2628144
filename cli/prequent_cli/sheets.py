"""Frames as CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from prequent_cli.swapping import Write

_FORMULA = ("=", "+", "-", "@", "\t", "\r")
_NEEDS_QUOTES = re.compile('[",\r\n]')


def as_csv(frames: pd.DataFrame | Iterable[pd.DataFrame]) -> Write:
    """Through Arrow, since pandas takes minutes over the rows of a large panel's backtest."""

    def write(file: BinaryIO) -> None:
        for place, frame in enumerate([frames] if isinstance(frames, pd.DataFrame) else frames):
            if place == 0:
                header = io.StringIO()
                csv.writer(header, lineterminator="\n").writerow(map(_text, frame.columns))
                file.write(header.getvalue().encode())
            _write_rows(frame, file)

    return write


def _write_rows(frame: pd.DataFrame, file: BinaryIO) -> None:
    columns, quoted = {}, False
    for name, column in frame.items():
        if column.dtype.kind in "iuf":
            columns[str(name)] = pa.array(column, from_pandas=True)
            continue
        # Each distinct value is spelt once. Dates are spelt together, so that all look alike.
        dated = column.dtype.kind == "M"
        mixed = column.dtype == object
        codes, distinct = pd.factorize(column.map(_text, na_action="ignore") if mixed else column)
        texts = list(distinct.astype(str) if dated or mixed else map(_text, distinct))
        quoted = quoted or any(map(_NEEDS_QUOTES.search, texts))
        columns[str(name)] = pa.array(texts, pa.string()).take(pa.array(codes, mask=codes < 0))
    options = pyarrow.csv.WriteOptions(
        include_header=False, quoting_style="needed" if quoted else "none"
    )
    pyarrow.csv.write_csv(pa.table(columns), file, options)


def _text(cell: Any) -> str:
    """With an apostrophe before text that a spreadsheet would take for a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA) else str(cell)
