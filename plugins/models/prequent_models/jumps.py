"""Widening `auto`'s quantiles after a jump without precedent, which no member has learned from."""

import numpy as np

from prequent import Floats, Histories

_JUMP = 3
"""A jump is a change more than this many times as large as any before it."""
_FEWEST_CHANGES = 12
_UNSURE = 3
"""For so many readings, nothing says whether a jump will last."""


def widened(quantiles: Floats, point: Floats, nimble: Floats, histories: Histories) -> Floats:
    """In place, so that the quartiles reach the old level and the last reading.

    After that they reach `nimble`, the forecast of a member that keeps adapting, for as long as
    the others lag so far behind it that no change before the jump was as large.
    """
    panel, origins = histories.panel, histories.origins
    sides = (4 * np.array(histories.task.probabilities) - 2).clip(-1, 1)
    for series, rows in panel.runs(origins):
        start = panel.starts[series]
        values = panel.values[start : origins[rows.stop - 1] + 1, 0]
        times = np.flatnonzero(~np.isnan(values))
        readings, lasts = values[times], times.searchsorted(origins[rows] - start, "right") - 1
        sizes = np.abs(np.diff(readings)) / np.diff(times)
        largest = np.maximum.accumulate(sizes)
        jumps = np.flatnonzero(sizes[1:] > _JUMP * largest[:-1]) + 2
        jumps = jumps[jumps > _FEWEST_CHANGES]
        for jump, following in zip(jumps, np.append(jumps, len(times))[1:], strict=True):
            first, stop = lasts.searchsorted([jump, following])
            own, last = slice(rows.start + first, rows.start + stop), lasts[first:stop, None]
            lag = nimble[own] - point[own]
            lag *= np.abs(lag) > largest[jump - 2]
            unsure, size = last < jump + _UNSURE, abs(readings[jump] - readings[jump - 1])
            ends = [np.where(unsure, readings[k] - point[own], lag) for k in (jump - 1, last)]
            below, above = np.minimum(*ends).clip(-size, 0), np.maximum(*ends).clip(0, size)
            quantiles[own] += sides * np.where(sides < 0, -below[:, :, None], above[:, :, None])
    return quantiles
