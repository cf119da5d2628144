"""Holding forecasts within what a series has shown, just after a jump that has no precedent.

A model has learnt nothing about such a reading. A linear one multiplies it twice over: as an input,
and through the weights that it bent as a target.
"""

from dataclasses import replace

import numpy as np

from prequent.arrays import Floats, Ints, Mask
from prequent.contracts.context import Context
from prequent.contracts.forecast import Forecast
from prequent.contracts.histories import Histories
from prequent.contracts.plugin import State
from prequent.stages.stage import Wrapper, fitted_leaf

_JUMP = 2
"""A jump is a change more than this many times as large as any before it."""
_FEWEST_CHANGES = 6
_LEAST_CAUTION = 8


class Restrained(Wrapper):
    """It learns its caution: for how many origins from each jump on it clips forecasts."""

    def fit(self, histories: Histories, context: Context) -> State:
        _, inner = super().fit(histories, context)
        return max(fitted_leaf(inner).reads, context.task.season or 0, _LEAST_CAUTION), inner

    def outward(self, learned: State, histories: Histories, forecast: Forecast) -> Forecast:
        if not learned:
            return forecast
        values, panel, origins = np.array(forecast.point), histories.panel, histories.origins
        calm = _calm(histories, learned)
        for series, rows in panel.runs(origins):
            if calm[series]:
                continue
            start = panel.starts[series]
            readings = panel.values[start : origins[rows.stop - 1] + 1, 0]
            _restrain(values[rows], readings, origins[rows] - start, learned, histories.task.gap)
        shift = (values - forecast.point)[:, :, None]
        return replace(
            forecast.changed(lambda each: each + shift, ("quantiles", "paths")), point=values
        )

    def dump(self, state: State) -> State:
        return {"caution": state[0], **super().dump(state)}

    def restore(self, saved: State) -> State:
        return saved["caution"], super().restore(saved)[1]


def _calm(histories: Histories, caution: int) -> Mask:
    """Series with no gap, and plainly no jump near an origin. Most need no closer look."""
    panel, origins = histories.panel, histories.origins
    series, firsts = np.unique(panel.series_of(origins), return_index=True)
    starts, last = panel.starts[series], np.maximum.reduceat(origins, firsts)
    edges = np.column_stack([starts, starts + caution, origins[firsts] - caution, last])
    long = (np.diff(edges) > 0).all(axis=1)
    sizes = np.abs(np.diff(panel.values[:, 0], append=0))
    early, before, near, _ = np.maximum.reduceat(sizes, edges[long].ravel()).reshape(-1, 4).T
    calm = np.zeros(len(panel.names), bool)
    calm[series[long]] = ~np.isnan(early) & (near <= _JUMP * before)
    return calm


def _restrain(forecasts: Floats, values: Floats, origins: Ints, caution: int, gap: int) -> None:
    """One series, in place. Each origin's bounds come from the readings up to it."""
    times = np.flatnonzero(~np.isnan(values))
    readings = values[times]
    sizes = np.abs(np.diff(readings)) / np.diff(times)
    largest = np.maximum.accumulate(sizes)
    # The first changes come before any training row's origin, so they are no lasting precedent.
    largest[2 * caution :] = np.maximum.accumulate(sizes[caution:])[caution:]
    jumps = np.flatnonzero(sizes[1:] > _JUMP * largest[:-1]) + 2
    # Where every change outdoes the last, that is growth.
    for jump in jumps[(np.diff(jumps, prepend=0) > 1) & (jumps > _FEWEST_CHANGES)]:
        # A trend from before the jump may carry on, from the extremes of the other readings.
        rise = readings[jump - 1] - readings[0]
        slope = rise / (times[jump - 1] - times[0]) if abs(rise) > largest[jump - 2] else 0.0
        for row in range(*np.searchsorted(origins, [times[jump], times[jump] + caution])):
            seen = np.searchsorted(times, origins[row], side="right")
            others = np.delete(readings[:seen], jump)
            ahead = origins[row] - times[seen - 1] + gap + np.arange(1, forecasts.shape[1] + 1)
            low = np.minimum(others.min() + min(slope, 0) * ahead, readings[jump])
            high = np.maximum(others.max() + max(slope, 0) * ahead, readings[jump])
            forecasts[row] = forecasts[row].clip(low, high)
