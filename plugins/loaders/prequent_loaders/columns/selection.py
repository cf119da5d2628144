"""The columns that a run names, found in its tables and laid end to end."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from prequent import Data, InputError, Layout, Mask
from prequent_loaders.cells.text import Column, text
from prequent_loaders.columns import time_column, wide
from prequent_loaders.columns.header import Header
from prequent_loaders.columns.sources import Source, names_many

SERIES = "series"
"""The column that stands for the files, where each is a series."""


@dataclass(frozen=True)
class Cells:
    """The raw cells of the columns in use, under the run's own names."""

    columns: dict[str, Column]
    time: str | None
    series: tuple[str, ...]
    """The columns that name the series."""
    by_file: bool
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


def select(data: Data, sources: list[Source], layout: Layout | None, needs_target: bool) -> Cells:
    """Gather the run's columns from each source."""
    for source in sources:
        if source.table.empty:
            problem = f"There are no rows in {source.label}. Give a table with data."
            raise InputError(problem, ("data", "path"))
    if data.wide:
        sources = [
            wide.lengthened(each, data, layout.series if layout else None) for each in sources
        ]
    headers = [Header(source, data.target) for source in sources]
    wanted = {name: role for role, name in data.roles if role != "time"}
    by_file = data.series is None and _is_by_file(data, headers[0], layout)
    if by_file and SERIES in wanted:
        problem = f"The column {SERIES!r} would hide the files' names. Set `series` to a column."
        raise InputError(problem, ("data", wanted[SERIES]))
    series = (
        (SERIES,) if by_file else data.series_columns or _found_series(data, headers[0], layout)
    )
    wanted |= {name: "series" for name in series if not by_file}
    parts: list[dict[str, Column]] = []
    time = data.time or (layout.time if layout else None)
    for header in headers:
        if not (layout or data.time or parts) and data.wide is None:
            wide.refuse_wide(header, data.target)
        optional = not needs_target and header.find(data.target) is None
        used = {n: header.require(n, r) for n, r in wanted.items() if r != "target" or not optional}
        _refuse_shared(used, wanted)
        part, taken = {name: header[position] for name, position in used.items()}, {*used.values()}
        if optional:
            part[data.target] = pd.Series(np.full(len(header.table), np.nan))
        if by_file:
            part[SERIES] = _series_column(header)
        # Later files follow the first, and newer data the training data.
        if time or not (layout or parts):
            position = time_column.time_position(header, time, data, taken)
            if position is None:
                time_column.refuse_unread(header, taken, data)
            else:
                time = time or header.names[position]
                part[time] = time_column.completed(header, position, taken)
        part |= {n: header[header.require(n, "where")] for n in data.where if n not in part}
        parts.append(part)
    columns = {name: _join([part[name] for part in parts]) for name in parts[0]}
    positions = np.arange(sum(len(source.table) for source in sources), dtype=np.int32)
    return Cells(columns, time, series, by_file, sources, positions)


def _found_series(data: Data, header: Header, layout: Layout | None) -> tuple[str, ...]:
    """For a run that names none: the reader's column, or the `unique_id` that goes with `ds`."""
    if layout:
        return (layout.series,) if layout.series else ()
    usual = "unique_id" if "ds" in header.names and not data.duplicates else None
    name = header.table.attrs.get("series", usual)
    free = data.series is None and all(name != each for _, each in data.roles)
    return (name,) if free and name in header.names else ()


def _is_by_file(data: Data, header: Header, layout: Layout | None) -> bool:
    many = names_many(data.path) or bool(layout and layout.by_file)
    if header.source.path:
        return many
    return (many or header.table.attrs.get("series") == SERIES) and SERIES in header.names


def _series_column(header: Header) -> Column:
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
