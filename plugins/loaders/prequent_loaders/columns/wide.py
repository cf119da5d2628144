"""A table whose time runs across its columns, made long."""

import re
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from prequent import Data, InputError, Ints, Key, Reader
from prequent_loaders.cells.dates import is_clock_time, is_month_name, share_of_dates
from prequent_loaders.cells.numbers import is_number, mostly_numbers
from prequent_loaders.cells.periods import fiscal_years
from prequent_loaders.cells.text import Column, sample, texts_of
from prequent_loaders.columns.header import Header
from prequent_loaders.columns.sources import Source
from prequent_loaders.columns.time_column import find_time

_OF_YEAR = {4: "quarter", 12: "month", 31: "day", 52: "week", 53: "week"}
"""What numbered columns are beside a column of years, by the highest number."""
_KEY = ("data", "wide")
_ADVICE: tuple[str | Key, ...] = (
    *("Time seems to run across the columns: set ", _KEY, ", and "),
    *(("data", "target"), " to any name for the values."),
)


def across(header: Header, named: set[int]) -> list[int]:
    """The columns of numbers whose names have the commonest shape, as `2019` or `d_17` may."""
    shapes = {
        at: shape
        for at, name in enumerate(header.names[: header.width])
        if at not in named and name != f"column {at + 1}" and "0" in (shape := _shape(name))
    }
    commonest = [shape for shape, _ in Counter(shapes.values()).most_common(1)]
    found = [at for at, shape in shapes.items() if shape in commonest]
    # The series' names may stand under the first of them, as under V1.
    return found if not found or mostly_numbers(sample(header[found[0]])) else found[1:]


def _marks(name: str) -> list[re.Match[str]]:
    """The numbers and the names of months."""
    words = re.finditer(r"\d+|[^\W\d_]+", name)
    return [each for each in words if each[0].isdecimal() or is_month_name(each[0])]


def _shape(name: str) -> str:
    """With 0 for each number and each name of a month."""
    name = name.removesuffix("T00:00:00")
    for mark in reversed(_marks(name)):
        name = f"{name[: mark.start()]}0{name[mark.end() :]}"
    return name.replace("0.", "0")


def _are_dates(names: list[str]) -> bool:
    years = all(re.fullmatch(r"(\D?|FY ?)(19|20)\d\d(\D.*)?", name) for name in names)
    return years or share_of_dates(names) > 0.9


def refuse_wide(header: Header, target: str) -> None:
    """Refuse a target that is one step of many series, or a name that a wide table lacks."""
    steps, position = across(header, set()), header.find(target)
    names = [header.names[at] for at in steps]
    if len(steps) < 3 or position not in (None, *steps):
        return
    # Numbered columns may as well be sensors, unless each row has a name and none a time.
    numbered = len(steps) >= 12 and _shape(names[0]).count("0") == 1
    listed = numbered and steps[0] > 0 and not mostly_numbers(sample(header[0]))
    parts = all(map(is_month_name, names)) or all(map(is_clock_time, names))
    if parts or ((listed or _are_dates(names)) and find_time(header, set(steps)) is None):
        problem = f"{header.source.label} has the columns {names[0]!r} to {names[-1]!r}. "
        other = (" To forecast down one column, name the ", ("data", "time"), ", or turn it off.")
        raise InputError([problem, *_ADVICE, *(() if position is None else other)], _KEY)


def lengthened(source: Source, data: Data, series: str | None) -> Source:
    """A row for each cell under a time. A table that is long already stays as it is."""
    header = Header(source)
    roles = [name for role, name in data.roles if role != "target"] + list(data.where)
    named = {at for name in roles if (at := header.find(name)) is not None}
    steps = across(header, named)
    if header.find(data.target) is not None and (len(steps) < 2 or "time" in source.table.attrs):
        return source
    if not steps:
        raise InputError(
            f"No columns of {source.label} are named as dates, years, months or numbered steps. "
            "Turn it off, or rename them.",
            _KEY,
        )
    target = Reader.fold(data.target)
    others = [
        at for at, n in enumerate(header.names) if at not in steps and Reader.fold(n) != target
    ]
    time, part, stamps = _times(header, steps, others, data)
    cells = source.table.iloc[:, steps].to_numpy()
    filled = np.reshape(np.asarray(texts_of(pd.Series(cells.ravel())) != ""), cells.shape)
    # 30 February is no gap, and a blank row no series.
    rows, columns = np.nonzero(filled | (filled.any(axis=1, keepdims=True) & (part != "day")))
    start = part if time is None else "year" if part in _OF_YEAR.values() else header.names[time]
    table = {start if at == time else header.names[at]: header[at] for at in others}
    series = None if data.series is not None or time is not None else series or _names(table, rows)
    if series and series not in table:
        table[series] = pd.Series(np.arange(1, len(cells) + 1))
    long: dict[str, Any] = {name: column.array.take(rows) for name, column in table.items()}
    long |= {part: np.array(stamps, object)[columns], data.target: cells[rows, columns]}
    frame = pd.DataFrame(
        long, source.table.index[rows] if source.table.index.name == "row" else None
    )
    frame.attrs = {**source.table.attrs, "time": start, "series": series}
    return replace(source, table=frame)


def _times(
    header: Header, steps: list[int], others: list[int], data: Data
) -> tuple[int | None, str, list[str]]:
    """The column that begins each stamp, if any; what the names across give; and their texts."""
    names, whole = [header.names[at] for at in steps], data.time or "time"
    if data.time_format:
        return None, whole, names
    marks = [_marks(name) for name in names]
    spans = [name[m[0].start() : m[-1].end()] for name, m in zip(names, marks, strict=True)]
    for stamps in (names, spans):
        if share_of_dates(stamps) > 0.9 or fiscal_years(stamps, False):
            return None, whole, stamps
    time = find_time(header, set(range(len(header.names))) - set(others))
    if time is None:
        time = next((at for at in others if _are_years(sample(header[at]))), None)
    firsts = [each[0][0] for each in marks]
    yearly = time is not None and _are_years(sample(header[time]))
    if time is not None and not yearly and all(map(is_clock_time, spans)):
        return time, "hour", spans
    if yearly and all(map(is_month_name, firsts)):
        return time, "month", firsts
    if not all(map(str.isdecimal, firsts)) or any(map(is_clock_time, spans)):
        problem = f"The columns {names[0]!r} to {names[-1]!r} need a column of years or of dates."
        raise InputError(f"{problem} Add one.", _KEY)
    last = max(map(int, firsts))
    if time is not None and not yearly and last in (23, 24):
        return time, "hour", firsts
    if yearly and last in _OF_YEAR:
        return time, _OF_YEAR[last], firsts
    return None, whole, spans if all(map(is_number, spans)) else firsts


def _are_years(texts: list[str]) -> bool:
    return 2 * sum(bool(re.fullmatch(r"[12]\d{3}(\.0)?", each)) for each in texts) > len(texts)


def _names(table: dict[str, Column], rows: Ints) -> str | None:
    """The first column that tells the rows apart, or else the first; with none, their numbers."""
    rows = np.unique(rows)
    if len(rows) < 2:
        return None
    filled = {n: t for n, c in table.items() if ((t := texts_of(c.iloc[rows])) != "").all()}
    return next((name for name in filled if filled[name].is_unique), next(iter(filled), "series"))
