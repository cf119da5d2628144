"""The compiled kernel of robust STL. Arrays are `(steps, m)`, with a window in each column."""

from typing import NamedTuple, Self

import numpy as np

from prequent import Floats
from prequent_decomposers.smoothers import Smoothers
from prequent_decomposers.weighted import lines, plain, smooth, smooth_evenly
from prequent_kernels import kernel, routine


class Space(NamedTuple):
    """The arrays that a round works in. Fresh ones for each round would double its time."""

    sizes: Floats
    """`(m, steps)`: the absolute residuals that it leaves."""
    weights: Floats
    rest: Floats
    cycles: Floats
    seasonal_fit: Floats
    trend_fit: Floats
    work: Floats

    @classmethod
    def of(cls, length: int, count: int, period: int) -> Self:
        rows = length + 2 * period
        shapes = (length,), (length,), (rows,), (2, rows), (2, length), (4 * rows,)
        return cls(np.empty((count, length)), *(np.empty((*shape, count)) for shape in shapes))


@kernel
def refit(
    values: Floats,
    limits: Floats,
    smoothers: Smoothers,
    space: Space,
    trend: Floats,
    seasonal: Floats,
) -> None:
    """One outer round, in place. Weights fall to 0 at their column's limit, unless that is 0."""
    sizes, weights, rest, cycles, seasonal_fit, trend_fit, work = space
    length, period = len(values), smoothers.period
    _subtract(values, seasonal, rest)
    _bisquare(rest, trend, limits, weights)
    lines(weights, smoothers.seasonal, smoothers.seasonal_deg, period, work, seasonal_fit)
    lines(weights, smoothers.trend, smoothers.trend_deg, plain(1), work, trend_fit)
    for _ in range(smoothers.inner_iter):
        _subtract(values, trend, rest)
        smooth(rest, weights, seasonal_fit, smoothers.seasonal, period, work, cycles)
        means = _averaged(cycles, period, work)
        means = _averaged(means, period, work[len(means) :])
        smooth_evenly(_averaged(means, plain(3), work), smoothers.low_pass, rest)
        _subtract(cycles[period : period + length], rest, seasonal)
        _subtract(values, seasonal, rest)
        smooth(rest, weights, trend_fit, smoothers.trend, plain(1), work, trend)
    for step in range(length):
        for each in range(len(sizes)):
            sizes[each, step] = abs(rest[step, each] - trend[step, each])


@routine
def _bisquare(values: Floats, fitted: Floats, limits: Floats, weights: Floats) -> None:
    for step in range(len(values)):
        for each in range(len(limits)):
            size = abs(values[step, each] - fitted[step, each])
            ratio = size / limits[each] if limits[each] > 0 else 0.0
            root = 1.0 if ratio <= 0.001 else 1 - ratio * ratio
            weights[step, each] = root * root if ratio <= 0.999 else 0.0


@routine
def _averaged(values: Floats, width: int, into: Floats) -> Floats:
    """The moving average, which is `width - 1` steps shorter, at the start of `into`."""
    means, total = into[: len(values) - width + 1], np.zeros(values.shape[1])
    for step in range(width - 1):
        for each in range(len(total)):
            total[each] += values[step, each]
    share = 1 / width
    for step in range(len(means)):
        entering = values[step + width - 1]
        for each in range(len(total)):
            whole = total[each] + entering[each]
            means[step, each], total[each] = whole * share, whole - values[step, each]
    return means


@routine
def _subtract(values: Floats, taken: Floats, result: Floats) -> None:
    for step in range(len(values)):
        for each in range(values.shape[1]):
            result[step, each] = values[step, each] - taken[step, each]
