"""What the target can be: the run's `range`, or else what each series has shown."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from prequent.arrays import Floats, Ints, Mask
from prequent.contracts.histories import Histories
from prequent.contracts.plugin import Task
from prequent.panel import Panel

_YEAR = 365 * 86_400e6
_STEPS = 100
"""What stands for a year where times are not dates."""
_SMALL = 1000


@dataclass(frozen=True)
class Limits:
    """For each of `n` origins."""

    low: Floats
    high: float
    whole: Mask
    """Whether every reading so far is a small whole number."""

    @classmethod
    def at(cls, histories: Histories) -> Limits:
        return cls.of(histories.panel, histories.origins, histories.task)

    @classmethod
    def of(cls, panel: Panel, origins: Ints, task: Task) -> Limits:
        low, high = task.range or (None, None)
        lows = np.full(len(origins), -np.inf if low is None else low)
        if task.predict == "direction":
            return cls(np.full(len(origins), -np.inf), np.inf, np.zeros(len(origins), bool))
        if task.range is None:
            lows[floored(panel, origins)] = 0
        whole = np.zeros(len(origins), bool)
        if task.rounds and task.horizon and (task.probabilities or task.questions):
            readings = panel.values[:, 0]
            whole = ~_so_far(panel, origins, (readings % 1 > 0) | (np.abs(readings) > _SMALL))
        return cls(lows, np.inf if high is None else high, whole)

    def select(self, rows: Ints | slice) -> Limits:
        return Limits(self.low[rows], self.high, self.whole[rows])

    def clipped(self, values: Floats) -> Floats:
        """Takes `(n, ...)`."""
        if self.high == np.inf and not np.isfinite(self.low).any():
            return values
        return values.clip(self.low.reshape(-1, *[1] * (values.ndim - 1)), self.high)

    def rounded(self, values: Floats) -> Floats:
        """Takes `(n, steps, k)`, and clips it too."""
        if self.whole.any():
            values = np.where(self.whole[:, None, None], np.rint(values) + 0.0, values)
        return self.clipped(values)


def floored(panel: Panel, origins: Ints) -> Mask:
    """The origins up to which a series has shown that it cannot be negative."""
    readings, firsts = panel.values[:, 0], panel.starts[panel.series_of(origins)]
    long = origins - firsts + 1 >= _STEPS
    if panel.dated:
        long = (
            panel.instants[np.minimum(origins + 1, len(readings) - 1)] - panel.instants[firsts]
            >= _YEAR
        )
    if not long.all():
        long |= _so_far(panel, origins, readings == 0) | ~_so_far(panel, origins, readings % 1 > 0)
    return long & ~_so_far(panel, origins, readings < 0)


def _so_far(panel: Panel, origins: Ints, marked: Mask) -> Mask:
    """Whether a row of the origin's series is marked, at the origin or before."""
    rows = np.append(np.flatnonzero(marked), len(marked))
    return rows[np.searchsorted(rows, panel.starts)][panel.series_of(origins)] <= origins
