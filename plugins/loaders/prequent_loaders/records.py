"""The typed table: a series, a time and numbers for each row, in order."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from prequent import Data, DateOrder, Decimal, Floats, InputError, Ints, Layout, Mask
from prequent_loaders import zones
from prequent_loaders.cells import labels, note_lookalikes, text
from prequent_loaders.columns import Cells
from prequent_loaders.measures import read_measures
from prequent_loaders.moments import moment
from prequent_loaders.rows import matching, timed_rows, untimed_rows
from prequent_loaders.times import Times, read_times, settle_zone


@dataclass(frozen=True)
class Records:
    """Rows sorted by series and then by time."""

    names: tuple[str, ...]
    series: Ints
    """Positions in `names`."""
    times: NDArray[Any]
    """Floats for numeric time; for dates, whole microseconds since 1970, in UTC if zoned."""
    zone: str | None
    columns: dict[str, Floats]
    texts: dict[str, tuple[str, ...]]
    """For each column of text, the values at which its numbers point."""
    cells: Cells
    rows: NDArray[np.int32]
    """Positions in `cells`."""
    date_order: DateOrder | None
    decimal: Decimal | None

    @property
    def dated(self) -> bool:
        return self.times.dtype.kind == "i"

    @cached_property
    def follows(self) -> Mask:
        """`(rows - 1,)`: whether the next row is of the same series."""
        follows: Mask = self.series[1:] == self.series[:-1]
        return follows

    @cached_property
    def firsts(self) -> Ints:
        """The first row of each series."""
        return np.flatnonzero(np.append(True, ~self.follows))

    @cached_property
    def lasts(self) -> Ints:
        return np.append(self.firsts[1:] - 1, len(self.series) - 1)

    @cached_property
    def spacings(self) -> NDArray[Any]:
        """The time from each row to the next of its series."""
        return np.diff(self.times)[self.follows]

    def take(self, rows: Ints | Mask) -> Self:
        """Some rows, still in order of series, without the names that they leave unused."""
        series = self.series[rows]
        used = np.bincount(series, minlength=len(self.names)) > 0
        return replace(
            self,
            names=tuple(name for name, kept in zip(self.names, used, strict=True) if kept),
            series=series if used.all() else (np.cumsum(used) - 1)[series],
            times=self.times[rows],
            columns={name: column[rows] for name, column in self.columns.items()},
            rows=self.rows[rows],
        )

    def place(self, row: int) -> str:
        return self.cells.place(int(self.rows[row]))

    def when(self, row: int) -> str:
        """A row's time for a message, with its series where there are several."""
        time = zones.show(self.times[row], self.dated, self.zone)
        return f"{time} in series {self.names[self.series[row]]!r}" if self.cells.series else time

    def index(self, times: NDArray[Any]) -> "pd.Index[Any]":
        """Times on this table's scale, as users see them."""
        if self.dated:
            return zones.as_dates(times, self.zone)
        whole = np.abs(times).max() < 2**62 and np.array_equal(times, np.rint(times))
        return pd.Index(times.astype(np.int64) if whole else times)

    def to_frame(self) -> pd.DataFrame:
        time, series = self.cells.time, self.cells.series
        while time is None or (self.cells.time is None and time in self.cells.columns):
            time = f"_{time}" if time else "row"
        table: dict[str, Any] = {time: self.index(self.times)}
        if series:
            table[series] = pd.array(self.names, dtype=str)[self.series]
        for name, column in self.columns.items():
            texts = pd.array(self.texts.get(name, ()), dtype=str)
            table[name] = texts[column.astype(np.int64)] if name in self.texts else column
        for name, raw in self.cells.columns.items():
            if name not in table:
                table[name] = raw.array[self.rows]
        frame = pd.DataFrame(table)
        frame.attrs = {"time": time, "series": series}
        return frame


def read_records(cells: Cells, data: Data, layout: Layout | None, notes: list[str]) -> Records:
    cells, times = _data_rows(matching(cells, data.where), data, layout, notes)
    series, names = _series(cells, data)
    if times is None:
        steps = pd.Series(series).groupby(series).cumcount().to_numpy(np.float64) + 1
        times = Times(steps, np.zeros(len(steps), bool))
    elif times.dated:
        times = settle_zone(times, series, cells, data, layout, notes)
    inside = _within(times, data, cells.sources[0].label)
    if not inside.all():
        cells, times = cells.keep(inside), times.keep(inside)
        series, names = _series(cells, data)
    measures = read_measures(cells, data, layout, notes)
    for name, texts in {cells.series or "": names, **measures.texts}.items():
        note_lookalikes(name, texts, notes)
    records = Records(
        *(names, series, times.values, times.zone, measures.columns, measures.texts, cells),
        *(np.arange(len(series), dtype=np.int32), times.order, measures.decimal),
    )
    return _sorted(records)


def _data_rows(
    cells: Cells, data: Data, layout: Layout | None, notes: list[str]
) -> tuple[Cells, Times | None]:
    times = read_times(cells, cells.time, data, layout, notes) if cells.time else None
    kept = timed_rows(cells, times, data.target) if times else untimed_rows(cells, data.target)
    if not kept.any():
        problem = f"No row of {cells.sources[0].label} has a time and a reading. Check the columns."
        raise InputError(problem, ("data", "time"))
    if times and layout and times.dated != layout.dated:
        raise InputError(
            f"{cells.cite(cells.time or '', int(kept.argmax()))} is not a "
            f"{'date' if layout.dated else 'number'}, as it was in training. Give times alike.",
            ("data", "time"),
        )
    if not kept.all():
        notes.append(
            f"Rows that are not data (blank, header, total or footer) are left out: "
            f"{(~kept).sum():,}, from {cells.place(int(kept.argmin()))}."
        )
    return cells.keep(kept), times and times.keep(kept)


def _series(cells: Cells, data: Data) -> tuple[Ints, tuple[str, ...]]:
    if cells.series is None:
        return np.zeros(len(cells.positions), np.int64), (data.target,)
    series, names = labels(cells.columns[cells.series])
    if not names[0]:
        raise InputError(
            f"{cells.place(int(series.argmin()))} has no name under {cells.series!r}. Fill it in.",
            ("data", "series"),
        )
    return series, names


def _within(times: Times, data: Data, label: str) -> Mask:
    inside = np.ones(len(times.values), bool)
    for key, bound in (("start", data.start), ("end", data.end)):
        if bound is None:
            continue
        limit = moment(bound, times.dated, times.zone, ("data", key), last=key == "end")
        inside &= times.values <= limit if key == "end" else times.values >= limit
        if not inside.any():
            first, last = (
                zones.show(time, times.dated, times.zone)
                for time in (times.values.min(), times.values.max())
            )
            problem = f"{text(bound)} leaves no rows: {label} runs from {first} to {last}."
            raise InputError(f"{problem} Widen `start` and `end`.", ("data", key))
    return inside


def _sorted(records: Records) -> Records:
    """Rows that share a time keep the order they came in."""
    if (np.diff(records.series) < 0).any():
        records = records.take(np.argsort(records.series, kind="stable"))
    if (records.spacings < 0).any():
        records = records.take(np.lexsort((records.times, records.series)))
    return records
