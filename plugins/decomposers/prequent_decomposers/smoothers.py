"""STL's settings for one period, and its seasonal smoother."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from prequent import Floats, Ints
from prequent_decomposers.loess import Loess


class Smoothers(NamedTuple):
    """STL's settings for one period. Widths are odd: `seasonal` in periods, the others in steps."""

    period: int
    seasonal: int
    trend: int
    low_pass: int
    seasonal_deg: int
    trend_deg: int
    inner_iter: int


class Seasonal:
    """Smooths each phase of `(length, m)` across cycles, then removes the low frequencies."""

    def __init__(self, length: int, smoothers: Smoothers) -> None:
        self.length = length
        self.period = smoothers.period
        self.smoothers = smoothers
        self.low_pass = Loess(length, smoothers.low_pass, degree=1)
        self.groups = list(self._phases())

    def apply(self, values: Floats) -> Floats:
        period = self.period
        cycles = np.empty((self.length + 2 * period, values.shape[1]))
        for loess, steps in self.groups:
            phases = values[steps[:-2]].reshape(len(steps) - 2, -1)
            cycles[steps] = loess.apply(phases).reshape(*steps.shape, -1)
        return cycles[period:-period] - self.low_pass.apply(self._average(cycles))

    def transpose(self, values: Floats) -> Floats:
        """The transpose of `apply`."""
        period = self.period
        padded = np.pad(self.low_pass.transpose(values), ((2 * period, 2 * period), (0, 0)))
        cycles = -self._average(padded)
        cycles[period:-period] += values
        total = np.empty_like(values)
        for loess, steps in self.groups:
            share = loess.transpose(cycles[steps].reshape(len(steps), -1))
            total[steps[:-2]] = share.reshape(*steps[:-2].shape, -1)
        return total

    def _phases(self) -> Iterator[tuple[Loess, Ints]]:
        """The phases in groups of equal length, with `(cycles + 2, phases)` steps for each."""
        whole, rest = divmod(self.length, self.period)
        for count, phases in (whole + 1, np.arange(rest)), (whole, np.arange(rest, self.period)):
            if len(phases):
                loess = Loess(count, self.smoothers.seasonal, self.smoothers.seasonal_deg, margin=1)
                yield loess, np.arange(count + 2)[:, None] * self.period + phases

    def _average(self, values: Floats) -> Floats:
        """Three moving averages, which together take a period off each end."""
        for width in self.period, self.period, 3:
            sums = np.zeros((len(values) + 1, values.shape[1]))
            np.cumsum(values, axis=0, out=sums[1:])
            values = (sums[width:] - sums[:-width]) / width
        return values
