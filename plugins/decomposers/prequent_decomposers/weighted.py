"""LOESS with a weight on each point, compiled. Arrays are `(steps, m)`, smoothed down each column.

A weighted line follows from five sums. The tricube factors in them are the same for every column,
so each sum is a banded matrix product.

With a `period` above 1, each phase is smoothed apart and extrapolated by a step at both ends, so
results have `2 * period` rows more. `work` is scratch space, `(4 * rows, m)`.
"""

from collections.abc import Callable
from typing import cast

import numpy as np

from prequent import Floats
from prequent_decomposers.products import ROWS, multiply
from prequent_kernels import routine

plain = cast(Callable[[int], int], np.int64)
"""A constant as any other integer. numba would compile a routine anew for each literal."""


@routine
def lines(weights: Floats, width: int, degree: int, period: int, work: Floats, fit: Floats) -> None:
    """Write `(2, rows, m)`: what each fit multiplies its two sums by; 0 if it has no weight."""
    margin, count = int(period > 1), weights.shape[1]
    for phase in range(period):
        length = len(range(phase, len(weights), period))
        for step in range(length):
            for each in range(count):
                work[step, each] = weights[phase + step * period, each]
        sums = _sums(work[:length], width, margin, plain(3), work[length:])
        least = _least_variance(length) if degree else np.inf
        for step in range(length + 2 * margin):
            row = phase + step * period
            for each in range(count):
                fit[0, row, each], fit[1, row, each] = _line(
                    sums[3 * step, each], sums[3 * step + 1, each], sums[3 * step + 2, each], least
                )


@routine
def smooth(
    values: Floats,
    weights: Floats,
    fit: Floats,
    width: int,
    period: int,
    work: Floats,
    result: Floats,
) -> None:
    """Write the local fits, given the `fit` that `lines` made of the same weights."""
    margin, count = int(period > 1), values.shape[1]
    for phase in range(period):
        length = len(range(phase, len(values), period))
        for step in range(length):
            row = phase + step * period
            for each in range(count):
                work[step, each] = weights[row, each] * values[row, each]
        sums = _sums(work[:length], width, margin, plain(2), work[length:])
        for step in range(length + 2 * margin):
            row = phase + step * period
            nearest = values[phase + min(max(step - margin, 0), length - 1) * period]
            for each in range(count):
                level, own = fit[0, row, each], nearest[each]
                line = level * sums[2 * step, each] + fit[1, row, each] * sums[2 * step + 1, each]
                # Where every neighbour is an outlier, a point keeps its value.
                result[row, each] = line if level else own
    for row in range(margin * period):
        for each in range(count):
            if not fit[0, row, each]:
                result[row, each] = result[row + period, each]
            if not fit[0, -1 - row, each]:
                result[-1 - row, each] = result[-1 - row - period, each]


@routine
def smooth_evenly(values: Floats, width: int, result: Floats) -> None:
    """Write the local lines under equal weights, which take one product instead of five."""
    _sums(values, width, plain(0), plain(1), result)


@routine
def _sums(values: Floats, width: int, margin: int, moments: int, sums: Floats) -> Floats:
    """Write a row for each step and moment: the sum of tricube * offset ** moment * value.

    A single moment stands for the whole unweighted fit.
    """
    length = len(values)
    span, end = min(width, length), length + margin
    half = span // 2
    block, inner = np.empty((0, 0)), False
    for start in range(-margin, end, ROWS):
        stop = min(start + ROWS, end)
        first = min(max(start - half, 0), length - span)
        # Away from the ends all blocks are alike.
        alike, inner = inner, start >= half and stop + half <= length
        if not (alike and inner):
            last = min(max(stop - 1 - half, 0), length - span) + span
            block = np.empty(((stop - start) * moments, last - first))
            for at in range(start, stop):
                radius = max(half, span - 1 - at, at - length + span) + (width - span) // 2
                row = (at - start) * moments
                _tricubes(first - at, radius, block[row : row + moments])
                if moments == 1:
                    _fold_line(first - at, _least_variance(length), block[row])
        multiply(block, values, first, sums, (start + margin) * moments)
    return sums


@routine
def _tricubes(first: int, radius: int, rows: Floats) -> None:
    """Write tricube * offset ** row, for offsets from `first`, with the published thresholds."""
    for place in range(rows.shape[1]):
        distance = abs(float(first + place))
        ratio = distance / radius
        root = 1.0 if distance <= 0.001 * radius else 1 - ratio * ratio * ratio
        rows[0, place] = root * root * root if distance <= 0.999 * radius else 0.0
    for moment in range(1, len(rows)):
        for place in range(rows.shape[1]):
            rows[moment, place] = rows[moment - 1, place] * (first + place)


@routine
def _fold_line(first: int, least: float, tricubes: Floats) -> None:
    """Turn the tricubes of offsets from `first` into their points' shares of the fitted value."""
    total = offsets = squares = 0.0
    for place, tricube in enumerate(tricubes):
        total += tricube
        offsets += tricube * (first + place)
        squares += tricube * (first + place) ** 2
    level, slope = _line(total, offsets, squares, least)
    for place in range(len(tricubes)):
        tricubes[place] *= level + slope * (first + place)


@routine
def _line(total: float, offsets: float, squares: float, least: float) -> tuple[float, float]:
    """The factors of a fit's two sums of values, from its three sums of weights."""
    share = 1 / total if total > 0 else 0.0
    centre = offsets * share
    variance = squares * share - centre * centre
    slope = -centre * share / variance if variance > least else 0.0
    return share - slope * centre, slope


@routine
def _least_variance(length: int) -> float:
    """Of the offsets, below which the published algorithm fits a level in place of a line."""
    return (0.001 * (length - 1)) ** 2
