"""Which rows of a raw table are data."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from prequent import InputError, Mask, Reader, suggest
from prequent_loaders.cells import Column, distinct, labels, text
from prequent_loaders.columns import Cells
from prequent_loaders.numbers import is_number, read_numbers
from prequent_loaders.times import Times

_SUMMARY = re.compile(
    r"\W*(grand |sub-?)?(totals?|sum|summe|gesamt|average|mean|合计|总计)\b", re.IGNORECASE
)
_DATE_LIKE = re.compile(r"\d{1,5}([-/.]\d{1,5}){2}([T ][\d:.+Z-]+)?|\d{8}")


def matching(cells: Cells, where: dict[str, Any]) -> Cells:
    """The rows that `where` asks for. Numbers match by value, and text to the letter."""
    for name, wanted in where.items():
        values = wanted if isinstance(wanted, list | tuple) else [wanted]
        texts = {text(value) for value in values}
        figures = {float(value) for value in values if isinstance(value, int | float)}
        codes, found = distinct(cells.columns[name])
        rows = np.array([text(cell) in texts for cell in found])[codes]
        if figures:
            readings = read_numbers(cells.columns[name])
            rows |= np.isin(readings.under(readings.mark), list(figures))
        if not rows.any():
            remedy = suggest(next(iter(values), ""), filter(None, map(text, found[:1000])))
            raise InputError(
                f"No row of {cells.sources[0].label} has {wanted!r} under {name!r}. {remedy}",
                ("data", "where", name),
            )
        cells = cells.keep(rows)
    return cells


def timed_rows(cells: Cells, times: Times, target: str) -> Mask:
    """The rows with a time. The rest must be titles, totals and the like, not mistyped data."""
    name, timed = cells.time or "", ~times.missing
    rows = np.flatnonzero(times.missing)
    if not len(rows):
        return timed
    ends = np.cumsum([len(source.table) for source in cells.sources])
    files = np.searchsorted(ends, cells.positions, side="right")
    firsts, lasts = np.full(len(ends), len(timed)), np.full(len(ends), -1)
    np.minimum.at(firsts, files[timed], np.flatnonzero(timed))
    np.maximum.at(lasts, files[timed], np.flatnonzero(timed))
    inside = (rows > firsts[files[rows]]) & (rows < lasts[files[rows]])
    inside |= (lasts[files[rows]] < 0) | (cells.sources[0].path is None)
    stamps, readings = (cells.columns[each].iloc[rows].tolist() for each in (name, target))
    for row, cell, reading, among in zip(rows.tolist(), stamps, readings, inside, strict=True):
        stamp = text(cell)
        if _DATE_LIKE.fullmatch(stamp) or (
            is_number(reading) and (among or re.search(r"\d", stamp)) and not _SUMMARY.match(stamp)
        ):
            raise InputError(
                f"{cells.cite(name, row)} is not a {'date' if times.dated else 'number'}. "
                "Correct or delete the row, or name another column as `time`.",
                ("data", "time"),
            )
    return timed


def untimed_rows(cells: Cells, target: str) -> Mask:
    """With no time to go by: all rows but a file's blank ones, totals and repeated headers."""
    if cells.sources[0].path is None:
        return np.ones(len(cells.positions), bool)
    kept = []
    for table in (source.table for source in cells.sources):
        blank = np.full(len(table), table.shape[1] > 1)
        for position in range(table.shape[1]):
            blank &= _holds(table.iloc[:, position], lambda cell: not cell)
        kept.append(~blank & ~_holds(table.iloc[:, 0], _SUMMARY.fullmatch))
    header = _holds(cells.columns[target], lambda cell: Reader.fold(cell) == Reader.fold(target))
    return np.asarray(np.concatenate(kept)[cells.positions] & ~header)


def _holds(column: Column, test: Callable[[str], object]) -> Mask:
    codes, texts = labels(column)
    return np.array([bool(test(each)) for each in texts], bool)[codes]
