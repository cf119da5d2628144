"""The typed table: a series, a time and numbers for each row, in order."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from prequent import (
    Data,
    DateOrder,
    Decimal,
    Floats,
    InputError,
    Ints,
    Layout,
    Mask,
    Period,
    listing,
    ranges,
)
from prequent_loaders.cells import zones
from prequent_loaders.cells.text import AT_ONCE, labels, note_lookalikes, run_starts
from prequent_loaders.columns.selection import Cells
from prequent_loaders.records.bounds import Span, within
from prequent_loaders.records.local_time import settle_zone
from prequent_loaders.records.measures import read_measures
from prequent_loaders.records.rows import matching, one_period, timed_rows, untimed_rows
from prequent_loaders.records.stamps import Times, read_times
from prequent_loaders.records.whole import Whole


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
    period: Period | None
    decimal: Decimal | None
    keys: dict[str, dict[str, str]]
    """Where several columns name the series: each column's values, by the series' name."""
    cropped: Span
    """`start` and `end`, where the table runs on past them."""
    whole: Whole | None = None
    """Where these are only some of the table's series."""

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
        if self.even:
            first = int(self.follows.argmax())
            spacing = self.times[first + 1] - self.times[first]
            return np.broadcast_to(spacing, int(np.count_nonzero(self.follows)))
        return np.diff(self.times)[self.follows]

    @property
    def some_spacings(self) -> NDArray[Any]:
        """Each value of `spacings` at least once."""
        return self.spacings[:1] if self.even else self.spacings

    @cached_property
    def usual_spacing(self) -> float:
        """The median, as one of the values."""
        spacings = self.some_spacings
        middle = (len(spacings) - 1) // 2
        if 2 * np.count_nonzero(spacings == spacings[middle]) > len(spacings):
            return float(spacings[middle])
        return float(np.partition(spacings, middle)[middle])

    @cached_property
    def even(self) -> bool:
        """Whether all spacings are alike, which spares a long table most of the checks."""
        times, follows = self.times, self.follows
        if not follows.any():
            return False
        spacing = np.diff(times[follows.argmax() :][:2])
        return all(
            not ((np.diff(times[at:][: AT_ONCE + 1]) != spacing) & follows[at:][:AT_ONCE]).any()
            for at in range(0, len(follows), AT_ONCE)
        )

    def take(self, rows: Ints | Mask) -> Self:
        """Some rows, still in order of series, without the names that they leave unused."""
        series = self.series[rows]
        used = np.zeros(len(self.names), bool)
        used[series] = True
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
        time, keys = self.cells.time or self.free_name("row"), self.cells.series
        series = self.free_name("series") if keys[1:] else keys[0] if keys else None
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
        if self.cropped != (None, None):
            frame.attrs["cropped"] = self.cropped
        return frame

    def free_name(self, name: str) -> str:
        return self.free_name(f"_{name}") if name in self.cells.columns else name


def read_records(cells: Cells, data: Data, layout: Layout | None, notes: list[str]) -> Records:
    cells, times = _data_rows(matching(cells, data.where), data, layout, notes)
    series, names, keys = _series(cells, data, layout)
    if times is None:
        steps = pd.Series(series).groupby(series).cumcount().to_numpy(np.float64) + 1
        times = Times(steps, np.zeros(len(steps), bool))
    elif times.dated:
        times = settle_zone(times, series, cells, data, layout, notes)
    inside, cropped = within(times, data, cells.sources[0].label)
    if not inside.all():
        cells, times = cells.keep(inside), times.keep(inside)
        series, names, keys = _series(cells, data, layout)
    else:
        cropped = cells.sources[0].table.attrs.get("cropped", cropped)
    measures = read_measures(cells, data, layout, notes)
    for name, texts in {"/".join(cells.series): names, **measures.texts}.items():
        note_lookalikes(name, texts, notes)
    # Each array is replaced in turn, so that a long table is never held twice.
    if (series[1:] < series[:-1]).any():
        order = _sort(series, len(names))
        times = replace(times, values=times.values[order])
        for name in measures.columns:
            measures.columns[name] = measures.columns[name][order]
        rows = order.astype(np.int32)
        del order
    else:
        rows = np.arange(len(series), dtype=np.int32)
    records = Records(
        *(names, series, times.values, times.zone, measures.columns, measures.texts, cells),
        *(rows, times.order, times.period, measures.decimal, keys, cropped),
    )
    # Rows that share a time keep the order they came in.
    ordered = not (records.some_spacings < 0).any()
    return records if ordered else records.take(np.lexsort((records.times, records.series)))


def _sort(series: Ints, count: int) -> Ints:
    """Sort in place, and give the rows in their new order. Those of one series keep theirs."""
    starts = np.append(True, series[1:] != series[:-1])
    if np.count_nonzero(starts) == count:  # Each series is in one piece.
        firsts = np.flatnonzero(starts)
        order = np.argsort(series[firsts])
        sizes = np.diff(firsts, append=len(series))[order]
        rows = ranges(firsts[order], sizes)
    else:  # NumPy sorts narrow numbers in linear time.
        rows = np.argsort(series.astype(np.min_scalar_type(count)), kind="stable")
        sizes = np.bincount(series, minlength=count)
    series[:] = np.arange(count, dtype=np.int32).repeat(sizes)
    return rows


def _data_rows(
    cells: Cells, data: Data, layout: Layout | None, notes: list[str]
) -> tuple[Cells, Times | None]:
    cells = one_period(cells, data, layout, notes) if cells.time else cells
    times = read_times(cells, cells.time, data, layout, notes) if cells.time else None
    kept = timed_rows(cells, times, data.target) if times else untimed_rows(cells, data.target)
    if not kept.any():
        problem = f"No row of {cells.sources[0].label} has a time and a reading. Check the columns"
        raise InputError([problem, ", or set ", ("data", "time_format"), "."], ("data", "time"))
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


def _series(
    cells: Cells, data: Data, layout: Layout | None
) -> tuple[Ints, tuple[str, ...], dict[str, dict[str, str]]]:
    """Each row's series, the names in order, and what several columns say of each."""
    if not cells.series:
        return np.zeros(len(cells.positions), np.int64), (data.target,), {}
    if (firsts := run_starts([cells.columns[name] for name in cells.series])) is not None:
        heads = {name: cells.columns[name].iloc[firsts] for name in cells.series}
        sizes = np.diff(firsts, append=len(cells.positions))
        cells = replace(cells, columns=heads, positions=cells.positions[firsts])
        series, names, keys = _named_series(cells, layout)
        return series.repeat(sizes), names, keys
    return _named_series(cells, layout)


def _named_series(
    cells: Cells, layout: Layout | None
) -> tuple[Ints, tuple[str, ...], dict[str, dict[str, str]]]:
    columns = {k: labels(cells.columns[k], not layout or layout.plain_spaces) for k in cells.series}
    if not any(texts[0] for _, texts in columns.values()):
        unnamed = np.logical_and.reduce([codes == 0 for codes, _ in columns.values()])
        if unnamed.any():
            problem = f"{cells.place(int(unnamed.argmax()))} has no name under {listing(columns)}."
            raise InputError(f"{problem} Fill it in.", ("data", "series"))
    (series, texts), *rest = columns.values()
    if not rest:
        return series, texts, {}
    for codes, texts in rest:
        series = pd.factorize(series * len(texts) + codes)[0]
    examples = np.empty(series.max() + 1, np.int64)
    examples[series] = np.arange(len(series))
    values = {k: np.array(texts, object)[codes[examples]] for k, (codes, texts) in columns.items()}
    joined = ["/".join(each) for each in zip(*values.values(), strict=True)]
    if twice := [name for name, count in Counter(joined).items() if count > 1]:
        problem = f"Two series would be named {twice[0]!r}. Take the / out of one of its parts."
        raise InputError(problem, ("data", "series"))
    ranks, names = labels(pd.Series(joined))
    return ranks[series], names, {k: dict(zip(joined, v, strict=True)) for k, v in values.items()}
