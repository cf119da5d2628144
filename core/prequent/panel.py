"""All series of a run, as flat arrays."""

from __future__ import annotations

import hashlib
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, pairwise
from typing import Any

import numpy as np
import pandas as pd

from prequent.arrays import Floats, Ints
from prequent.lazy import lazy
from prequent.spec.schedule import DAY, recurrence

ALL = "*"
"""In a total's name, what stands for every value of a column."""


@dataclass(frozen=True, eq=False)
class Panel:
    """Series laid end to end, a row a step of the clock.

    Series `s` has `lengths[s]` rows from `starts[s]`, then `horizon` rows of the future, which
    hold a time and `known` values but no readings. Above horizon 0, a series starts with a reading
    of the target.
    """

    names: tuple[str, ...]
    lengths: Ints
    horizon: int
    times: pd.Index[Any]
    """`(rows,)`: dates, or numbers."""
    values: Floats
    """`(rows, 1 + past)`: the target, then the `past` columns, with NaN in gaps."""
    columns: tuple[str, ...]
    known: Floats
    """`(rows, known)`, with NaN in gaps. Text is one 0/1 column for each value."""
    known_columns: tuple[str, ...]
    calendar: Floats
    """`(rows, calendar)`, from local time, between -1 and 1."""
    static: Floats
    """`(series, static)`, finite."""
    static_columns: tuple[str, ...]
    periods: tuple[int, ...]
    """The cycles that the clock implies, in steps: the season, then longer ones."""
    independent: bool = False
    """Whether the series' clocks are unrelated. Otherwise equal times are the same moment."""
    indicators: frozenset[str] = frozenset()
    """The `known` and `static` columns that each mark one value of a column of text."""
    keys: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """Where several columns name the series: each column's values, by the name of the series."""
    totals: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The series that are sums, each with its parts. They come last, and all end together."""
    issue: str | None = None
    """The local time at which origins fall, if not at any step."""

    def __post_init__(self) -> None:
        for array in (self.values, self.known, self.calendar, self.static):
            array.flags.writeable = False

    @lazy
    def starts(self) -> Ints:
        sizes = self.lengths + self.horizon
        return np.cumsum(sizes) - sizes

    @property
    def ends(self) -> Ints:
        """One past each series' last row before the future."""
        return self.starts + self.lengths

    @property
    def dated(self) -> bool:
        return isinstance(self.times, pd.DatetimeIndex)

    @lazy
    def digest(self) -> str:
        """A SHA-256 of the names, times and numbers."""
        labels = (self.names, self.columns, self.known_columns, self.static_columns)
        digest = hashlib.sha256(repr(labels).encode())
        numbers = (self.lengths, self.values, self.known, self.calendar, self.static)
        for array in (self.instants, *numbers):
            digest.update(np.ascontiguousarray(array).ravel().data)
        return digest.hexdigest()

    @lazy
    def instants(self) -> Floats:
        """`times` as numbers that keep their order: for dates, microseconds since 1970 in UTC."""
        if isinstance(self.times, pd.DatetimeIndex):
            return self.times.to_numpy("datetime64[us]").astype(np.float64)
        return self.times.to_numpy(np.float64)

    @lazy
    def issues(self) -> Ints:
        """The rows at the issue time; where the clock skips it, those next after."""
        assert self.issue
        cycles, late = self.since_issue()
        due = np.diff(cycles, prepend=0) > 0
        step = np.median(np.diff(self.instants[:1000]))
        due[self.starts] = late[self.starts] <= min(self.leeway, step - 1)
        if recurrence(self.issue)[1] == DAY:
            # A closed day has no issue: the next open one has its own.
            due &= late < max(step, DAY / 8)
        rows = np.flatnonzero(due)
        # When the clocks go back, a time comes twice.
        again = (np.diff(cycles[rows]) == 0) & (np.diff(self.series_of(rows)) == 0)
        return np.delete(rows, np.flatnonzero(again) + 1)

    @property
    def leeway(self) -> int:
        """Microseconds after the issue time that are still at it: a weekday alone lasts all day."""
        return 0 if ":" in (self.issue or "") else DAY - 1

    def since_issue(self) -> tuple[Ints, Ints]:
        """For each row, the number of the latest issue time, and the microseconds since."""
        first, every = recurrence(self.issue or "")
        local = pd.DatetimeIndex(self.times).tz_localize(None).to_numpy("datetime64[us]")
        return np.divmod(local.view(np.int64) - first, every)

    @lazy
    def spacing(self) -> int:
        """Steps from one possible origin to the next, as a rule."""
        apart = (
            np.diff(self.issues)[np.diff(self.series_of(self.issues)) == 0] if self.issue else []
        )
        return round(np.median(apart)) if len(apart) else 1

    def series_of(self, rows: Ints) -> Ints:
        return np.searchsorted(self.starts, rows, side="right") - 1

    def offsets(self, rows: Ints) -> Ints:
        """Each row's place in its series, from 0."""
        return rows - self.starts[self.series_of(rows)]

    def runs(self, rows: Ints) -> Iterator[tuple[int, slice]]:
        """Each series that ascending `rows` touch, with its stretch of `rows`."""
        series = self.series_of(rows)
        edges = np.flatnonzero(np.diff(series, prepend=-1, append=-1)).tolist()
        for first, stop in pairwise(edges):
            yield int(series[first]), slice(first, stop)

    def cut(self, lengths: Ints) -> Panel:
        """Only the first `lengths[s]` steps of each series, and no empty series."""
        kept = np.flatnonzero(lengths)
        return self.stretches(self.starts[kept], lengths[kept])

    def through_last_reading(self) -> Panel:
        """Without the rows that, at horizon 0, may follow each series' last target value."""
        return self.cut(self.readings_end() - self.starts)

    def readings_end(self) -> Ints:
        """One past each series' last target value; its start if it has none."""
        if self.lengths.all() and not np.isnan(self.values[self.ends - 1, 0]).any():
            return self.ends
        rows = np.where(np.isnan(self.values[:, 0]), 0, np.arange(1, len(self.values) + 1))
        return np.maximum(np.maximum.reduceat(rows, self.starts), self.starts)

    def unseen(self) -> tuple[str, ...]:
        """The indicators of values that no step has, the future aside."""
        known = self.known[ranges(self.starts, self.lengths)]
        seen = np.append((known > 0).any(axis=0), (self.static > 0).any(axis=0))
        names = zip((*self.known_columns, *self.static_columns), seen, strict=True)
        return tuple(name for name, found in names if name in self.indicators and not found)

    def without(self, columns: tuple[str, ...]) -> Panel:
        """Less some `known` and `static` columns."""
        if not columns:
            return self
        known, static = (
            ~np.isin(names, columns) for names in (self.known_columns, self.static_columns)
        )
        return replace(
            self,
            known=self.known[:, known],
            known_columns=tuple(compress(self.known_columns, known)),
            static=self.static[:, static],
            static_columns=tuple(compress(self.static_columns, static)),
        )

    def between(self, first: int, stop: int) -> Panel:
        """The series from `first` to before `stop`, without copying them."""
        if first == 0 and stop >= len(self.names):
            return self
        series = slice(first, stop)
        rows = slice(self.starts[first], self.starts[stop] if stop < len(self.names) else None)
        return self._with(self.names[series], self.lengths[series], series, rows, self.values[rows])

    def only(self, names: Container[str]) -> Panel:
        """The series of these names, in the order of their names."""
        chosen = sorted((name, at) for at, name in enumerate(self.names) if name in names)
        series = np.array([at for _, at in chosen], np.int64)
        keys = {key: {n: each[n] for n, _ in chosen} for key, each in self.keys.items()}
        return replace(self.stretches(self.starts[series], self.lengths[series]), keys=keys)

    def upto(self, origins: Ints) -> tuple[Panel, Ints]:
        """The panel cut at each series' last origin, and the same origins as rows of it."""
        series = self.series_of(origins)
        offsets, last = origins - self.starts[series], np.append(series[1:] != series[:-1], True)
        panel = self.stretches(self.starts[series[last]], offsets[last] + 1)
        return panel, panel.starts[np.cumsum(last) - last] + offsets

    def stretches(self, firsts: Ints, lengths: Ints) -> Panel:
        """The rows from each of `firsts` on as a series, with no readings past its length."""
        if np.array_equal(lengths, self.lengths) and np.array_equal(firsts, self.starts):
            return self
        sizes, series = lengths + self.horizon, self.series_of(firsts)
        rows = ranges(firsts, sizes)
        values = self.values[rows]
        values[(np.cumsum(sizes)[:, None] - np.arange(1, self.horizon + 1)).ravel()] = np.nan
        names = tuple(map(self.names.__getitem__, series.tolist()))
        return self._with(names, lengths, series, rows, values)

    @staticmethod
    def joined(panels: Sequence[Panel]) -> Panel:
        first, *rest = panels
        if not rest:
            return first
        arrays: dict[str, Any] = {
            name: np.concatenate([getattr(each, name) for each in panels])
            for name in ("lengths", "values", "known", "calendar", "static")
        }
        names = tuple(name for each in panels for name in each.names)
        times = first.times.append([each.times for each in rest])
        keys = {k: {n: v for each in panels for n, v in each.keys[k].items()} for k in first.keys}
        return replace(first, names=names, times=times, keys=keys, **arrays)

    def _with(
        self,
        names: tuple[str, ...],
        lengths: Ints,
        series: Ints | slice,
        rows: Ints | slice,
        values: Floats,
    ) -> Panel:
        return replace(
            self,
            names=names,
            lengths=lengths,
            times=self.times[rows],
            values=values,
            known=self.known[rows],
            calendar=self.calendar[rows],
            static=self.static[series],
        )


def ranges(starts: Ints, sizes: Ints) -> Ints:
    """`arange(start, start + size)` for each pair, end to end."""
    shifts: Ints = np.repeat(starts - (np.cumsum(sizes) - sizes), sizes)
    shifts += np.arange(len(shifts))
    return shifts
