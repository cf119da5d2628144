"""Copies of a run's raw table in which the future is different."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from prequent import Floats, Ints, Mask, Result

_JUMP = 5.0
"""In standard deviations of the column."""


@dataclass(frozen=True)
class Cut:
    table: pd.DataFrame
    earlier: Mask
    """The backtest's origins whose forecasts must not have moved."""
    place: str


class Tampering:
    def __init__(self, result: Result, table: pd.DataFrame, targets: Sequence[str]) -> None:
        """`targets` are all the run's: the `result` is of one of them."""
        self._result, self._table, self._targets = result, table, targets
        self._origins = result.origins
        self._tested = self._origins["series"].cat.codes.to_numpy(np.int64)
        names, column = self._origins["series"].cat.categories, table.attrs["series"]
        self._series = names.get_indexer(table[column]) if column else np.zeros(len(table), int)
        times = result.table.index.get_level_values("time")
        # A row that is merged into a day or a month may lie far after that step's date.
        self._raw = _numbers(table[table.attrs.get("step", table.attrs["time"])])
        self._steps = _numbers(times)
        self._rows = self._origins["row"].to_numpy(np.int64)
        assert isinstance(result.table.index, pd.MultiIndex)
        self._owners = np.asarray(result.table.index.codes[0], np.int64)
        self._starts = np.flatnonzero(np.diff(self._owners, prepend=-1))
        self._one_time = not result.independent

    def cuts(self, count: int) -> list[Cut]:
        """Tables changed after the first origin, after others spread out, and inside a gap.

        With refits, the second is at one: a fit that reads a little too far shows only there.
        """
        if self._one_time:
            places: Ints = np.unique(self._steps[self._rows], return_inverse=True)[1]
        else:
            places = np.asarray(self._origins.groupby("series", observed=True).cumcount())
        spread = [int(each) for each in np.linspace(0, 0.9 * places.max(), count)]
        refit = self._result.run.backtest.refit
        if count > 1 and refit != "never" and refit <= places.max():
            spread[1] = max(spread[1] // refit, 1) * refit
        chosen = set(spread)
        in_gap = np.isnan(self._result.table.iloc[:, 0].to_numpy()[self._rows])
        chosen.update(places[in_gap][:1].tolist())
        # A direction flips only if the future is pushed the right way, so push it both ways.
        both = self._result.task.predict == "direction"
        return [
            self._cut(places <= place, sign)
            for turn, place in enumerate(sorted(chosen))
            for sign in ((1, -1) if both else ((-1) ** turn,))
        ]

    def newest(self) -> Cut | None:
        """The table with one reading raised: that of the last origin which has one."""
        values = self._result.table.iloc[:, 0].to_numpy()[self._rows]
        # A total has no rows of its own.
        values = np.where(np.isin(self._tested, self._series), values, np.nan)
        # A zero may stand for a step that has no row to raise.
        real = np.flatnonzero(np.nan_to_num(values) if np.nansum(abs(values)) else values == 0)
        if not len(real):
            return None
        row, earlier = self._rows[real[-1]], np.arange(len(self._rows)) != real[-1]
        target = self._result.run.data.target
        readings = self._table[target].to_numpy(float, copy=True)
        own = (self._series == self._tested[real[-1]]) & ~np.isnan(readings)
        nearest = np.argmin(np.where(own, np.abs(self._raw - self._steps[row]), np.inf))
        readings[own & (self._raw == self._raw[nearest])] += _JUMP * _spread(readings[own])
        return Cut(self._table.assign(**{target: readings}), earlier, "")

    def _cut(self, earlier: Mask, sign: int) -> Cut:
        origins = np.where(earlier, self._steps[self._rows], -np.inf)
        # On a shared clock every series changes after one time; otherwise, after its own origin.
        times = np.full(len(self._starts), origins.max() if self._one_time else -np.inf)
        np.maximum.at(times, self._tested, origins)
        times[np.isinf(times)] = np.inf
        run, table = self._result.run, self._table.copy()
        if held_out := run.backtest.test_series:
            # The run asks to train on the other series, even those that have not begun yet.
            trained = ~self._origins["series"].cat.categories.isin(held_out)
            times[trained & (self._steps[self._starts] > times)] = np.inf
        for column in dict.fromkeys([*self._targets, *run.data.past]):
            # At horizon 0, a target at the origin is itself the future.
            after = np.greater if run.horizon or column not in self._targets else np.greater_equal
            edges = self._edges(after(self._steps, times[self._owners]))
            table[column] = self._altered(table[column], self._raw > edges[self._series], sign)
        return Cut(table, earlier, str(self._origins["origin"].iloc[np.argmax(origins)]))

    def _edges(self, later: Mask) -> Floats:
        """Halfway to each series' first `later` step, as a stamp may lie a little off its step."""
        last = np.maximum.reduceat(np.where(later, -np.inf, self._steps), self._starts)
        first = np.minimum.reduceat(np.where(later, self._steps, np.inf), self._starts)
        edges: Floats = (last + first) / 2
        return edges

    def _altered(self, column: "pd.Series[float]", later: Mask, sign: int) -> Floats:
        """Later values jump and jitter. Rows that were alike stay alike, and gaps stay gaps."""
        values = np.array(column, dtype=np.float64)
        spread = column.groupby(self._series).transform(lambda each: _spread(each.to_numpy()))
        keys = pd.util.hash_array(self._raw + self._series)
        jitter = (keys % 1024) / 512 - 1
        values[later] += (spread.to_numpy() * (sign * _JUMP + jitter))[later]
        return values


def _numbers(times: "pd.Index[int] | pd.Series[int]") -> Floats:
    """Dates in seconds, and numbers as they are."""
    if pd.api.types.is_datetime64_any_dtype(times):
        return pd.DatetimeIndex(times).to_numpy("datetime64[us]").astype(np.float64) / 1e6
    return np.asarray(times, dtype=float)


def _spread(values: Floats) -> float:
    real = values[~np.isnan(values)]
    return float(real.std() or np.abs(real).max() or 1) if len(real) else 1.0
