"""Models that fit each series alone, and roll a filter through its origins without a refit.

A fit keeps coefficients alone. The filter's starting point is worked out from each history, so a
saved model also serves data that begins at another time.
"""

import math
from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, TypeAlias

import numpy as np
from pydantic import Field

from prequent import (
    Context,
    Floats,
    Forecast,
    Histories,
    HistoryModel,
    InputError,
    Ints,
    State,
    Task,
)
from prequent_models.grid import normal_scores
from prequent_models.seasons import chosen_period

_MOST_READINGS = 30_000
_ROWS_FITTED_AT_ONCE = 2**13
_ROWS_ROLLED_AT_ONCE = 2**16

Table: TypeAlias = dict[str, Any]
"""Arrays with a row for each series. `variance` is there only if quantiles were asked for."""


@dataclass(frozen=True)
class Rows:
    """The series end to end. The arrays are of the one type that the kernels are compiled for."""

    readings: Floats
    """With NaN in gaps."""
    known: Floats
    stops: Ints
    """One past the last row of each history."""


class Rolling(HistoryModel):
    """Takes all series in one call. Its state is a `Table`, and which row is whose."""

    pooled: ClassVar[bool] = False
    batched: ClassVar[bool] = True
    restrained: ClassVar[bool] = True

    period: int | None = Field(None, ge=1, le=10_000)
    """Steps in a season. By default the run's."""

    @abstractmethod
    def estimated(self, rows: Rows, firsts: Ints, period: int, context: Context) -> Table:
        """From the rows `firsts[i]:rows.stops[i]` of each series, of which the first is read."""

    @abstractmethod
    def roll(self, table: Table, rows: Rows, passes: Ints, into: Floats) -> None:
        """Write `(histories, horizon)` forecasts `into[0]`, and their variances into any `into[1]`.

        A pass of the filter is five numbers: its row of the table, its first row of readings, the
        end of the rows that set its starting point, and the span of the histories that it serves.
        """

    @abstractmethod
    def tabled(self, saved: State) -> Table:
        """From the state of one series, as saved formats 1 and 2 hold it."""

    @abstractmethod
    def is_whole(self, table: Table, count: int) -> bool:
        """Whether a table from a file has the sizes that the kernels, which check none, rely on."""

    def fit(self, histories: Histories, context: Context) -> State:
        period, rows = chosen_period(self.period, context.task), self._rows(histories)
        lengths, most = histories.lengths, max(_MOST_READINGS, 8 * period)
        starts = rows.stops - lengths
        firsts = _latest(rows.readings, starts, rows.stops, most)
        problems = {each: self._problem(context.task, each) for each in set(lengths.tolist())}
        why = [problems[each] for each in lengths.tolist()]
        for place in np.flatnonzero(firsts >= rows.stops):
            why[place] = "Its training span has no readings."
        if all(why):
            raise InputError(why[0])
        fitted, names = np.flatnonzero([not each for each in why]), histories.series

        def estimated(block: Ints, context: Context) -> Table:
            own = replace(rows, stops=rows.stops[block])
            return self.estimated(own, firsts[block], period, context)

        blocks = _blocks(fitted, (rows.stops - firsts)[fitted], _ROWS_FITTED_AT_ONCE)
        tables = context.map_resumably(estimated, blocks, (self, rows, firsts, fitted, period))
        kept = [key for key in tables[0] if key != "variance" or context.task.probabilities]
        return {
            **{key: np.concatenate([each[key] for each in tables]) for key in kept},
            "length": lengths[fitted],
            "since": histories.panel.instants[starts[fitted]],
            "most": most,
            # A lone fit serves whichever series the core hands it.
            "series": {names[each]: row for row, each in enumerate(fitted.tolist())}
            if why[1:]
            else None,
            "unfitted": {name: each for name, each in zip(names, why, strict=True) if each},
        }

    def predict(self, state: State, histories: Histories) -> Forecast:
        panel, task, rows = histories.panel, histories.task, self._rows(histories)
        series, places = panel.series_of(histories.origins), state["series"]
        fits = np.array([places.get(name, -1) if places else 0 for name in panel.names])[series]
        failed = fits < 0
        passes = _passes(state, histories, rows, fits)
        spreads = bool(task.probabilities) and "variance" in state
        into = np.zeros((1 + spreads, len(histories), task.horizon))
        sizes = rows.stops[passes[:, 4] - 1] - passes[:, 1]
        blocks = _blocks(passes, sizes, _ROWS_ROLLED_AT_ONCE)
        histories.context.map(lambda block: self.roll(state, rows, block, into), blocks)
        reasons = {
            name: state["unfitted"].get(name, "It was not fitted to this series.")
            for name in histories.select(failed).series
        }
        if not spreads:
            return Forecast(into[0], failed, reasons)
        scores = normal_scores(task.probabilities)
        quantiles = into[0, :, :, None] + np.sqrt(into[1, :, :, None]) * scores
        return Forecast(into[0], failed, reasons, quantiles)

    def restore(self, saved: State) -> State:
        if "extent" in saved:
            extent, since = saved["extent"], np.array([-math.inf])
            lone = {"length": np.array([extent["length"]]), "since": since, "series": None}
            saved = self.tabled(saved) | lone | {"most": extent["readings"], "unfitted": {}}
        count, rows = len(saved["length"]), (saved["series"] or {"": 0}).values()
        if not (
            self.is_whole(saved, count)
            and min(saved["length"].min(), saved["most"]) > 0
            and all(0 <= row < count for row in rows)
        ):
            raise InputError("The saved coefficients are damaged. Fit the forecaster again.")
        return saved

    def _rows(self, histories: Histories) -> Rows:
        flat = histories.flat()
        known = flat.known[:, :0] if "known" in self.ignores else flat.known
        return Rows(plain(flat.readings), plain(known), plain(flat.stops, np.int64))

    def _problem(self, task: Task, length: int) -> str:
        """Why a series of this length cannot be fitted, if so."""
        try:
            self.prepare(replace(task, length=length, longest=length))
        except InputError as error:
            return error.problem
        return ""


def plain(array: Any, dtype: type = np.float64) -> Any:
    """numba would compile a kernel anew for an array that is read-only or strided."""
    return np.require(array, dtype, ["C", "W"])


def _blocks(items: Ints, sizes: Ints, size: int) -> list[Ints]:
    return np.split(items, np.flatnonzero(np.diff((np.cumsum(sizes) - sizes) // size)) + 1)


def _latest(readings: Floats, starts: Ints, stops: Ints, most: int) -> Ints:
    """The first of the last `most` readings in each span; where it has none, the next after it."""
    real = np.append(np.flatnonzero(~np.isnan(readings)), len(readings))
    return real[np.maximum(real.searchsorted(starts), real.searchsorted(stops) - most)]


def _passes(state: State, histories: Histories, rows: Rows, fits: Ints) -> Ints:
    """Group the histories that have a fit into runs that share a starting point.

    It is set by as many rows as were trained on, from where training began if they are there, or
    else by nearly all there are: rounding down by up to a sixteenth lets neighbours share a pass.
    """
    panel, stops, trained = histories.panel, rows.stops, state["length"][fits]
    starts, since = stops - histories.lengths, state["since"][fits]
    early = np.flatnonzero(panel.instants[starts] < since)
    for series, own in panel.runs(histories.origins[early]):
        start, chosen = panel.starts[series], early[own]
        start += panel.instants[start : stops[chosen[-1]]].searchsorted(since[chosen[0]])
        starts[chosen[stops[chosen] - start >= trained[chosen]]] = start
    lengths = stops - starts
    rounded = lengths - lengths % (1 << np.maximum(np.frexp(lengths)[1] - 5, 0))
    ends = starts + np.where(lengths >= trained, trained, rounded)
    firsts = _latest(rows.readings, starts, ends, state["most"])
    if (unread := firsts >= stops).any():  # a gap since training began
        before = _latest(rows.readings, stops - histories.lengths, stops, 1)
        firsts, ends = np.where(unread, before, firsts), np.where(unread, before, ends)
    passes = np.column_stack([fits, firsts, np.maximum(ends, firsts + 1)])
    edges = np.flatnonzero(np.diff(passes, axis=0, prepend=-2, append=-2).any(axis=1))
    passes = np.column_stack([passes[edges[:-1]], edges[:-1], edges[1:]])
    return np.ascontiguousarray(passes[passes[:, 0] >= 0], np.int64)
