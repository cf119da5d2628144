"""The Kalman filter of an ARIMA process. Its state is the forecasts of the next few rows."""

import math
from typing import TypeAlias

import numpy as np

from prequent import Floats
from prequent_kernels import routine
from prequent_models.statistical.arma import autocovariances, carried, responses, times, zeros

_DIFFUSE = 1e6
"""The variance of what differencing hides: the level, the slope and the season at the start."""

Filter: TypeAlias = tuple[Floats, Floats, Floats, Floats, Floats]
"""The state, its covariance, the whole autoregression, a shock's responses, and room for a gain."""


@routine
def started(ar: Floats, ma: Floats, differences: Floats, most: float) -> Filter:
    whole = times(ar, differences[1:], 1.0, 1)
    size = max(len(whole) - 1, len(ma))
    covariances, shown = autocovariances(ar, ma, size, most), responses(ar, ma, size)
    spread = np.empty((size + 1, size + 1))
    for apart in range(size):
        rest = covariances[apart]
        for row in range(size - apart):
            spread[row, row + apart] = spread[row + apart, row] = rest
            rest -= shown[row] * shown[row + apart]
    for row in range(len(differences) - 1):
        spread[row, row] += _DIFFUSE
    for _ in range(2):  # undo the differences along each axis
        for row in range(size):
            for column in range(size):
                spread[row, column] += carried(differences, spread[row], column)
        for row in range(size):
            for column in range(row):
                spread[row, column], spread[column, row] = spread[column, row], spread[row, column]
    for row in range(size):  # any asymmetry that rounding leaves would grow
        for column in range(row):
            spread[row, column] = spread[column, row]
    return zeros(size + 1), spread, whole, responses(whole, ma, size), np.empty(size + 1)


@routine
def observe(kalman: Filter, value: float) -> tuple[float, float]:
    """Move on a row. Gives the miss in standard deviations, and its variance; in a gap, 0 and 1."""
    state, spread, whole, shown, gain = kalman
    size = len(shown)
    state[size] = carried(whole, state, size)
    for row in range(size + 1):
        spread[row, size] = spread[size, row] = carried(whole, spread[row], size)
    gap = math.isnan(value)
    variance = 1.0 if gap else max(spread[0, 0], 1.0)
    inverse = 0.0 if gap else 1 / math.sqrt(variance)
    miss = 0.0 if gap else (value - state[0]) * inverse
    for row in range(size):
        gain[row] = spread[0, row + 1] * inverse
        state[row] = state[row + 1] + gain[row] * miss
    for row in range(size):
        into, below, learned, added = spread[row], spread[row + 1, 1:], gain[row], shown[row]
        for column in range(size):
            into[column] = below[column] - learned * gain[column] + added * shown[column]
    return miss, variance


@routine
def whiten(
    values: Floats, ar: Floats, ma: Floats, misses: Floats, variances: Floats, most: float
) -> None:
    """What `observe` gives for values with no gaps or differences, without a covariance matrix.

    The start is then stationary, so each step changes that matrix by a rank of one (Morf, Sidhu
    and Kailath), and soon not at all.
    """
    size, rows = max(len(ar), len(ma)) - 1, len(values)
    covariances = autocovariances(ar, ma, size + 1, most)
    variance, gain = covariances[0], covariances[1:]
    # Both move along their arrays, which saves shifting them.
    states, changes = zeros(rows + size + 1), zeros(rows + size + 1)
    for lag in range(size):
        changes[lag] = gain[lag]
    inverse, quiet = 1 / math.sqrt(variance), 0
    for row in range(rows):
        misses[row], variances[row] = (values[row] - states[row]) * inverse, variance
        states[row + size] = carried(ar, states, row + size) if size else 0.0
        state, weight = states[row + 1 :], misses[row] * inverse
        for lag in range(size):
            state[lag] += weight * gain[lag]
        if quiet < size:
            changes[row + size] = carried(ar, changes, row + size)
            change, ratio = changes[row + 1 :], changes[row] / variance
            quiet = quiet + 1 if abs(ratio) < 1e-9 else 0
            if not quiet:
                for lag in range(size):
                    before = change[lag]
                    change[lag] -= ratio * gain[lag]
                    gain[lag] -= ratio * before
                variance *= 1 - ratio * ratio
                inverse = 1 / math.sqrt(variance)
