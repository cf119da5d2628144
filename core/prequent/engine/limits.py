"""What the target can be: the run's `range`, or else what each series has shown."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from prequent.arrays import Floats, Ints, Mask
from prequent.contracts.plugin import Task
from prequent.panel import Panel

_YEAR = 365 * 86_400e6
_STEPS = 100
"""What stands for a year where times are not dates."""
_SMALL = 1000
# What a series can have shown, as bits. Saved forecasters keep them.
_NEGATIVE, _FRACTION, _LARGE, _ZERO_OR_A_YEAR = 1, 2, 4, 8


@dataclass(frozen=True)
class Limits:
    """For each of `n` origins."""

    low: Floats
    high: Floats
    whole: Mask
    """Whether every reading so far is a small whole number."""

    @classmethod
    def of(cls, panel: Panel, origins: Ints, task: Task, earlier: Ints | int = 0) -> Limits:
        """`earlier` is what each origin's series had shown in training."""
        low, high = (task.range if task.predict == "value" else (None, None)) or (None, None)
        lows, whole = (
            np.full(len(origins), -np.inf if low is None else low),
            np.zeros(len(origins), bool),
        )
        rounds = task.rounds and task.horizon and (task.probabilities or task.questions)
        if task.predict == "value" and (rounds or task.range is None):
            facts = shown(panel, origins) | earlier
            lows[floored(facts) & (task.range is None)] = 0
            whole = (facts & (_FRACTION | _LARGE) == 0) & bool(rounds)
        highs = np.full(len(origins), np.inf if high is None else high)
        if panel.totals:
            # The range is that of a part, and a total may have any number of its parts so far.
            counts = np.array([len(panel.totals.get(name, [name])) for name in panel.names])
            counts = counts[panel.series_of(origins)]
            lows, highs = np.minimum(lows, lows * counts), np.maximum(highs, highs * counts)
        return cls(lows, highs, whole)

    def select(self, rows: Ints | slice) -> Limits:
        return Limits(self.low[rows], self.high[rows], self.whole[rows])

    def clipped(self, values: Floats) -> Floats:
        """Takes `(n, ...)`."""
        if not np.isfinite([self.low, self.high]).any():
            return values
        shape = (-1, *[1] * (values.ndim - 1))
        return values.clip(self.low.reshape(shape), self.high.reshape(shape))

    def lifted(self, samples: Floats) -> Floats:
        """`(n, k)` with none below the floor, and the others drawn in to keep each row's mean."""
        below = samples.min(axis=1) < self.low
        floor = self.low[below, None]
        above = samples[below] - floor
        total, kept = above.sum(axis=1, keepdims=True).clip(0), above.clip(0)
        samples = np.array(samples)
        samples[below] = floor + kept * total / kept.sum(axis=1, keepdims=True).clip(1e-300)
        return samples

    def rounded(self, values: Floats) -> Floats:
        """Takes `(n, ...)`, and clips it too."""
        if self.whole.any():
            values = np.where(
                self.whole.reshape(-1, *[1] * (values.ndim - 1)), np.rint(values) + 0.0, values
            )
        return self.clipped(values)


def shown(panel: Panel, origins: Ints) -> Ints:
    """What each origin's series has shown, at the origin or before."""
    readings, series = panel.values[:, 0], panel.series_of(origins)

    def so_far(marked: Mask) -> Mask:
        # A series' first marked row is its first row, or else follows one that is not marked.
        rows = np.append(np.flatnonzero(marked[1:] > marked[:-1]) + 1, len(marked))
        later = rows[np.searchsorted(rows, panel.starts)]
        return np.asarray(np.where(marked[panel.starts], panel.starts, later)[series] <= origins)

    long = origins - panel.starts[series] + 1 >= _STEPS
    if panel.dated:
        next_times = panel.instants[np.minimum(origins + 1, len(readings) - 1)]
        long = next_times - panel.instants[panel.starts[series]] >= _YEAR
    return np.asarray(
        _NEGATIVE * so_far(readings < 0)
        + _FRACTION * so_far(np.floor(readings) < readings)
        + _LARGE * so_far((readings > _SMALL) | (readings < -_SMALL))
        + _ZERO_OR_A_YEAR * (long | so_far(readings == 0))
    )


def floored(facts: Ints) -> Mask:
    """Whether a series has shown that it cannot be negative."""
    return np.asarray(
        (facts & _NEGATIVE == 0) & ((facts & _ZERO_OR_A_YEAR > 0) | (facts & _FRACTION == 0))
    )
