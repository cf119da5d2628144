"""What any cell says, whatever its type."""

from __future__ import annotations

import datetime as dt
import re
import unicodedata
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pandas.api.types import infer_dtype

from prequent import Ints, Mask

Column: TypeAlias = "pd.Series[Any]"

AT_ONCE = 2**16
"""Rows: few enough to stay in the processor's cache."""
_SPACES = re.compile("[\u00a0\u2000-\u200a\u202f\u205f\u3000]")
_UNSEEN = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")


def distinct(column: Column) -> tuple[NDArray[np.integer[Any]], list[Any]]:
    """Each row's position in a list of the distinct cells, so that each is read only once.

    The list ends with empty text, at which rows with a null point.
    """
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, used = column.cat.codes.to_numpy(), np.zeros(len(column.cat.categories) + 1, bool)
        used[codes] = True
        if used[:-1].all():
            return codes, [*column.cat.categories.tolist(), ""]
    try:
        codes, cells = column.factorize()
    except (TypeError, NotImplementedError, OverflowError):  # Lists, or vast whole numbers.
        codes, cells = column.map(str).factorize()
    return codes, [*cells.tolist(), ""]


def run_starts(columns: list[Column]) -> Ints | None:
    """The rows that differ from the one before, if few do: only those need to be read."""
    if len(columns[0]) < 2000:
        return None
    starts = np.zeros(len(columns[0]), bool)
    starts[0] = True
    for column in columns:
        if (differs := _differs(column)) is None:
            return None
        starts[1:] |= differs
    return np.flatnonzero(starts) if 4 * np.count_nonzero(starts) < len(starts) else None


def _differs(column: Column) -> Mask | None:
    """From the row before, for whole numbers and text. Others may be equal yet be written apart."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.cat.codes
    if column.dtype == object and infer_dtype(column, skipna=False) == "string":
        return np.asarray(column.to_numpy()[1:] != column.to_numpy()[:-1])
    if column.dtype.kind in "iu" or isinstance(column.dtype, pd.StringDtype):
        differs = pd.Series(column.array[1:] != column.array[:-1], copy=False)
        return differs.to_numpy(bool, na_value=True)
    return None


def strings(column: Column) -> pa.Array | None:
    """A column of text for Arrow, whose functions take all cells at once."""
    return pa.array(column, from_pandas=True) if infer_dtype(column) == "string" else None


def cast(cells: pa.Array, kind: pa.DataType, dtype: str) -> NDArray[Any] | None:
    """None if a cell is not of that kind. Done in pieces, so that the result is held only once."""
    values = np.empty(len(cells), dtype)
    try:
        for first in range(0, len(cells), AT_ONCE):
            piece = cells.slice(first, AT_ONCE).cast(kind)
            values[first : first + AT_ONCE] = piece.to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    return values


def text(cell: object) -> str:
    """A cell as a person would type it: the same whether a file stored it as text or typed."""
    if isinstance(cell, str):
        return unicodedata.normalize("NFC", cell).strip()
    if cell is None or cell is pd.NA or cell is pd.NaT:
        return ""
    if isinstance(cell, float | np.floating):
        return "" if np.isnan(cell) else str(cell).removesuffix(".0")
    return cell.isoformat() if isinstance(cell, dt.date) else str(cell)


def label(cell: object) -> str:
    """A name as it looks: a no-break space is a space, and marks with no width are nothing."""
    name = text(cell).rstrip("\0")
    return name if name.isascii() else _SPACES.sub(" ", _UNSEEN.sub("", name)).strip()


def texts_of(column: Column) -> Column:
    """A year that was saved as `1950.0` is 1950."""
    codes, cells = distinct(column)
    texts = [text(cell).removesuffix(".0") for cell in cells]
    return pd.Series(pd.array(texts, dtype=str)[codes])


def labels(column: Column, plain_spaces: bool = True) -> tuple[Ints, tuple[str, ...]]:
    """Each row's position among the column's sorted texts."""
    codes, cells = distinct(column)
    texts = list(map(label if plain_spaces else text, cells if (codes < 0).any() else cells[:-1]))
    ranks = {name: rank for rank, name in enumerate(sorted(set(texts)))}
    return np.array([ranks[name] for name in texts], np.int64).take(codes), tuple(ranks)


def note_lookalikes(name: str, texts: tuple[str, ...], notes: list[str]) -> None:
    """Point out two values that differ only as a slip of the keyboard would make them."""
    seen: dict[str, str] = {}
    for each in texts:
        key = unicodedata.normalize("NFKC", each).casefold().rstrip(".")
        if (other := seen.setdefault(key, each)) != each:
            notes.append(f"Under {name!r}, {other!r} and {each!r} count as different values.")
            return


def sample(column: Column) -> list[str]:
    """The distinct texts of up to a few hundred rows, spread over the column."""
    array, step = column.array, len(column) // 200 + 1
    cells: Iterable[object] = map(array.__getitem__, range(0, len(column), step))
    # A slice is faster, but would first join all the pieces of a long column of text.
    if isinstance(column.dtype, pd.StringDtype) and len(column) < AT_ONCE:
        cells = array[::step].to_numpy(object)
    return [each for each in dict.fromkeys(map(text, cells)) if each]
