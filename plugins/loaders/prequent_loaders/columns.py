"""The columns that a run names, found in its tables and laid end to end."""

import re
from dataclasses import dataclass, replace
from functools import reduce
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from prequent import Data, InputError, Layout, Mask, Reader, suggest
from prequent_loaders.cells import Column, distinct, sample, text
from prequent_loaders.dates import is_clock_time, share_of_dates
from prequent_loaders.numbers import mostly_numbers
from prequent_loaders.sources import Source, names_many

SERIES = "series"
"""The column that stands for the files, where each is a series."""

_DATE_NAME = re.compile(r"date|datetime|timestamp|time|ds|datum|zeit|fecha|日期|时间")
_COUNT_NAME = re.compile(
    r"(t|(test|elapsed)?time(s|ms|sec|step|idx|index)?|step|period|year|jahr|yyyymm(dd)?|day|week"
    r"|month|epoch)([(\[].*)?"
)
_CLOCK_NAME = re.compile(r"time([(\[].*)?|hour|zeit|uhrzeit|heure|hora|时间")


@dataclass(frozen=True)
class Cells:
    """The raw cells of the columns in use, under the run's own names."""

    columns: dict[str, Column]
    time: str | None
    series: str | None
    sources: list[Source]
    positions: NDArray[np.int32]
    """Each row's position in the sources, laid end to end."""

    def keep(self, rows: Mask) -> Self:
        if rows.all():
            return self
        columns = {name: column[rows] for name, column in self.columns.items()}
        return replace(self, columns=columns, positions=self.positions[rows])

    def place(self, row: int) -> str:
        """The file and the row number, for a message."""
        position = int(self.positions[row])
        for source in self.sources:
            if position < len(source.table):
                break
            position -= len(source.table)
        return source.place(position)

    def cite(self, name: str, row: int) -> str:
        """The start of a message about one cell."""
        return f"{self.place(row)}: {text(self.columns[name].iloc[row])[:60]!r} under {name!r}"


class _Header:
    """One table's columns by name, with the levels of its index."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.table = table = source.table
        names = table.columns.tolist()
        self.names = [text(name[0] if isinstance(name, tuple) else name) for name in names]
        self.width = len(self.names)
        if table.index.name != "row" and (table.index.name or table.index.dtype.kind not in "iuf"):
            self.names += [text(name) or "time" for name in table.index.names]

    def __getitem__(self, position: int) -> Column:
        if position >= self.width:
            return pd.Series(self.table.index.get_level_values(position - self.width))
        return self.table.iloc[:, position]

    def find(self, name: str) -> int | None:
        found = [at for at, each in enumerate(self.names) if each == name] or [
            at for at, each in enumerate(self.names) if Reader.fold(each) == Reader.fold(name)
        ]
        twins = [at for at in found[1:] if at < self.width and not self[at].equals(self[found[0]])]
        if twins:
            raise InputError(
                f"Columns {found[0] + 1} and {twins[0] + 1} of {self.source.label} are both called "
                f"{name!r}. Rename one.",
                ("data",),
            )
        return found[0] if found else None

    def require(self, name: str, role: str) -> int:
        position = self.find(name)
        if position is None:
            advice = self.table.attrs.get("advice", "")
            remedy = suggest(name, [each[:60] for each in self.names])
            problem = f"There is no column {name!r} in {self.source.label}. {remedy}"
            more = (" ", *InputError(advice).pieces) if advice else ()
            raise InputError([problem, *more], ("data", role))
        return position


def select(data: Data, sources: list[Source], layout: Layout | None, needs_target: bool) -> Cells:
    """Gather the run's columns from each source."""
    headers = [_Header(source) for source in sources]
    wanted = {name: role for role, name in data.roles if role != "time"}
    by_file = data.series is None and _is_by_file(data, headers[0], layout)
    if by_file and SERIES in wanted:
        problem = f"The column {SERIES!r} would hide the files' names. Set `series` to a column."
        raise InputError(problem, ("data", wanted[SERIES]))
    parts: list[dict[str, Column]] = []
    time = data.time or (layout.time if layout else None)
    for header in headers:
        if header.table.empty:
            problem = f"There are no rows in {header.source.label}. Give a table with data."
            raise InputError(problem, ("data", "path"))
        optional = not needs_target and header.find(data.target) is None
        used = {n: header.require(n, r) for n, r in wanted.items() if r != "target" or not optional}
        _refuse_shared(used, wanted)
        part = {name: header[position] for name, position in used.items()}
        if optional:
            part[data.target] = pd.Series(np.full(len(header.table), np.nan))
        if by_file:
            part[SERIES] = _series_column(header)
        if layout is None or layout.time is not None:
            position = _time_position(header, time, data, set(used.values()), bool(parts))
            if position is not None:
                time = time or header.names[position]
                part[time] = _completed(header, position, set(used.values()))
        part |= {n: header[header.require(n, "where")] for n in data.where if n not in part}
        parts.append(part)
    columns = {name: _join([part[name] for part in parts]) for name in parts[0]}
    positions = np.arange(sum(len(source.table) for source in sources), dtype=np.int32)
    return Cells(columns, time, SERIES if by_file else data.series, sources, positions)


def _is_by_file(data: Data, header: _Header, layout: Layout | None) -> bool:
    many = names_many(data.path) or bool(layout and layout.by_file)
    if header.source.path:
        return many
    return (many or header.table.attrs.get("series") == SERIES) and SERIES in header.names


def _series_column(header: _Header) -> Column:
    if header.source.path:
        return pd.Series(header.source.name, pd.RangeIndex(len(header.table)))
    return header[header.require(SERIES, "series")]


def _refuse_shared(used: dict[str, int], roles: dict[str, str]) -> None:
    seen: dict[int, str] = {}
    for name, position in used.items():
        if (other := seen.setdefault(position, name)) != name:
            problem = f"{name!r} and {other!r} are the same column. Give each column one role."
            raise InputError(problem, ("data", roles[name]))


def _join(columns: list[Column]) -> Column:
    return columns[0] if len(columns) == 1 else pd.concat(columns, ignore_index=True)


def _time_position(
    header: _Header, time: str | None, data: Data, used: set[int], later: bool
) -> int | None:
    """The time column: the one named, or else the likeliest. `later` files follow the first."""
    if time is None:
        return None if later else _find_time(header, used)
    position = header.find(time)
    if position is None and (data.time is None or header.table.index.dtype.kind == "M"):
        position = _find_time(header, used)
    position = header.require(time, "time") if position is None else position
    if position in used:
        problem = f"The time column {time!r} has another role too. Give each column one role."
        raise InputError(problem, ("data", "time"))
    return position


def _find_time(header: _Header, used: set[int]) -> int | None:
    free = [position for position in range(len(header.names)) if position not in used]
    if hinted := [at for at in free if header.names[at] == header.table.attrs.get("time")]:
        return hinted[0]
    ranks = {position: _time_rank(header.names[position], header[position]) for position in free}
    best = max(free, key=ranks.__getitem__, default=None)
    return best if best is not None and ranks[best][0] else None


def _time_rank(name: str, column: Column) -> tuple[int, bool, bool]:
    """How sure it is that a column is the time: dates beat a telling name."""
    name, texts = Reader.fold(name), sample(column)
    dated, counted = bool(_DATE_NAME.fullmatch(name)), bool(_COUNT_NAME.fullmatch(name))
    numeric = mostly_numbers(texts)
    share = share_of_dates(texts)
    # A measurement or a code can pass for a date, as 201905 does, but many different ones do not.
    spelt = share > 0.9 and len(texts) > 1 and "." not in "".join(texts)
    if column.dtype.kind == "M" or (spelt if numeric else share >= 0.5):
        return 3, len(texts) > 1, dated
    if texts and (dated or (counted and numeric) or column.dtype.kind == "m"):
        return 1 + (name == "year"), len(texts) > 1, dated
    return 0, False, False


def _completed(header: _Header, position: int, used: set[int]) -> Column:
    """The time column, with the rest of a stamp that is spread over several columns."""
    column = header[position]
    names = [Reader.fold(name) for name in header.names]
    free = {name: at for at, name in enumerate(names) if at not in used}
    if names[position] == "year" and column.dtype.kind != "M":
        if "month" in names:
            parts = [_texts(header[names.index(n)]) for n in ("year", "month", "day") if n in names]
            column = reduce(lambda whole, part: whole + "-" + part, parts)
        elif unit := next((name for name in ("week", "quarter") if name in free), None):
            letter = unit[0].upper()
            counts = _texts(header[free[unit]]).str.upper().str.removeprefix(letter)
            column = _texts(column) + letter + counts
    for other, name in enumerate(names):
        if other == position or other in used or not _CLOCK_NAME.fullmatch(name):
            continue
        clocks = sample(header[other])
        counted = name == "hour" and _are_hours(clocks, sample(column))
        if counted or sum(map(is_clock_time, clocks)) > len(clocks) / 2:
            clock = _texts(header[other])
            if counted and "minute" in names:
                clock += ":" + _texts(header[names.index("minute")]).str.zfill(2)
            elif counted:
                clock += ":00"
            dates = _texts(column).str.replace(r"[T ]00:00:00$", "", regex=True)
            if not dates.str.contains(r"\d:\d").any():
                return dates + " " + clock
    return column


def _are_hours(hours: list[str], days: list[str]) -> bool:
    """Whether whole numbers stand beside dates that have no time of day."""
    timed = any(re.search(r"\d:\d", day.removesuffix("T00:00:00")) for day in days)
    whole = bool(hours) and all(each.isdecimal() and int(each) <= 24 for each in hours)
    return whole and not timed and share_of_dates(days) > 0.5


def _texts(column: Column) -> Column:
    codes, cells = distinct(column)
    return pd.Series(pd.array([text(cell) for cell in cells], dtype=str)[codes])
