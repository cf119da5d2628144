"""Which rows of a raw table are data."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from prequent import Data, InputError, Ints, Layout, Mask, Reader, suggest
from prequent_loaders.cells import long_dates
from prequent_loaders.cells.dates import NO_DATE, read_dates, share_of_dates
from prequent_loaders.cells.numbers import is_number, mostly_numbers, read_numbers
from prequent_loaders.cells.periods import KINDS, kind_of
from prequent_loaders.cells.text import Column, distinct, label, labels, sample, text
from prequent_loaders.columns.selection import Cells
from prequent_loaders.records.stamps import Times

_SUMMARY = re.compile(
    r"\W*(grand |sub-?)?(totals?|sum|summe|gesamt|average|mean|合计|总计)\b", re.IGNORECASE
)
_DATE_LIKE = re.compile(r"\d{1,5}([-/.]\d{1,5}){2}([T ][\d:.+Z-]+)?|\d{8}")


def matching(cells: Cells, where: dict[str, Any]) -> Cells:
    """The rows that `where` asks for."""
    for name, wanted in where.items():
        rows = matches(cells.columns[name], wanted)
        if not rows.any():
            raise unmatched(cells.columns[name], name, wanted, cells.sources[0].label)
        cells = cells.keep(rows)
    return cells


def matches(column: Column, wanted: Any) -> Mask:
    """Numbers match by value, and text to the letter."""
    values = wanted if isinstance(wanted, list | tuple) else [wanted]
    texts = {label(value) for value in values}
    figures = {float(value) for value in values if isinstance(value, int | float)}
    codes, found = distinct(column)
    rows: Mask = np.array([label(cell) in texts for cell in found])[codes]
    if figures:
        readings = read_numbers(column)
        rows |= np.isin(readings.under(readings.mark), list(figures))
    return rows


def unmatched(column: Column, name: str, wanted: Any, table: str) -> InputError:
    values = wanted if isinstance(wanted, list | tuple) else [wanted]
    remedy = suggest(next(iter(values), ""), filter(None, map(text, distinct(column)[1][:1000])))
    problem = f"No row of {table} has {wanted!r} under {name!r}. {remedy}"
    return InputError(problem, ("data", "where", name))


def one_period(cells: Cells, data: Data, layout: Layout | None, notes: list[str]) -> Cells:
    """Of years, quarters, months and days that cover the same times, the shortest or the asked."""
    column = cells.columns[cells.time or ""]
    stamps = [] if column.dtype.kind in "Mm" or data.time_format else sample(column)
    if not stamps or any(re.search(r"\d:\d", each) for each in stamps):
        return cells
    if share_of_dates(stamps) < 0.2 or long_dates.are_days(column):
        return cells
    codes, found = distinct(column)
    texts = [text(cell) for cell in found]
    kinds = np.array([kind_of(each) for each in texts])
    texts = [each + "-01-01" * bool(re.fullmatch(r"\d{4}", each)) for each in texts]
    dates = read_dates(texts)
    walls = dates.walls[dates.orders()[0]]
    # A single stamp of another kind is a slip, which is refused with its row.
    spans = {k: own for k in KINDS if len(own := walls[(kinds == k) & (walls != NO_DATE)]) > 1}
    if len(spans) < 2:
        return cells
    frequency = "" if data.resample else (layout or data).frequency or ""
    asked = (k for k in spans if frequency.removeprefix("B")[:1] == k[0].upper())
    kind = next(asked, next(iter(spans)))
    years = {k: own.view("datetime64[us]").astype("datetime64[Y]") for k, own in spans.items()}
    others = [k for k in spans if k != kind and np.isin(years[k], years[kind]).any()]
    if not others:
        return cells
    aside = (np.isin(kinds, others) & (walls != NO_DATE))[codes]
    notes.append(
        f"Rows of {kind}s are read, and those of {' and '.join(f'{k}s' for k in others)} left "
        f"out: {aside.sum():,}, from {cells.place(int(aside.argmax()))}. `data.frequency` chooses."
    )
    columns = cells.columns | {cells.time or "": pd.Series(texts).iloc[codes]}
    return replace(cells, columns=columns).keep(~aside)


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
                [
                    f"{cells.cite(name, row)} is not a {'date' if times.dated else 'number'}. ",
                    *("Correct or delete the row, give its form as ", ("data", "time_format")),
                    *(", or name another column as ", ("data", "time"), "."),
                ],
                ("data", "time"),
            )
    _refuse_second_table(cells, rows[inside], target)
    return timed


def _refuse_second_table(cells: Cells, rows: Ints, target: str) -> None:
    """Refuse a break among the data that has a header of other names, or a title of its own."""
    time, above = cells.time or "", cells.sources[0].table.attrs.get("titles", ())
    for run in np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1) if len(rows) else ():
        firsts, words = (list(map(text, cells.columns[n].iloc[run])) for n in (time, target))
        if Reader.fold(target) in (folded := list(map(Reader.fold, words))):
            # Pages repeat their title or number it, and each series may have one.
            titles = firsts[: folded.index(Reader.fold(target))] * (not cells.series)
            titles = [each for each in titles if each not in above and not _SUMMARY.match(each)]
            second = any(re.fullmatch(r"\D+", each) for each in titles)
        else:
            headed = len(run) > 1 or Reader.fold(firsts[0]) == Reader.fold(time)
            second = headed and not mostly_numbers(words[-1:])
        if second:
            raise _second_table(cells, target, int(run[-1]))


def _second_table(cells: Cells, target: str, row: int) -> InputError:
    problem = f"{cells.cite(target, row)} seems to head a second table."
    return InputError(f"{problem} Save each table in a file of its own.", ("data", "path"))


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
    rows = np.concatenate(kept)[cells.positions]
    # A blank row, a title and the header: no times show that this is the same table.
    titles = rows & _holds(cells.columns[target], lambda cell: not cell)
    if (again := header[2:] & titles[1:-1] & ~rows[:-2]).any():
        raise _second_table(cells, target, int(again.argmax()) + 2)
    return np.asarray(rows & ~header)


def _holds(column: Column, test: Callable[[str], object]) -> Mask:
    codes, texts = labels(column)
    return np.array([bool(test(each)) for each in texts], bool)[codes]
