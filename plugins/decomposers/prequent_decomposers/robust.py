"""Robust STL and MSTL, compiled: the weights depend on the window, so there is no one matrix."""

import numpy as np
from numba import njit

from prequent import Floats
from prequent_decomposers.smoothers import Smoothers

# Reordering sums lets them run in SIMD. The order depends on the widths alone, not on the batch.
_kernel = njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})


def split(windows: Floats, keep: int, passes: tuple[Smoothers, ...], rounds: int) -> Floats:
    """`(n, length)` to `(n, keep, 1 + periods)`: the trend less the last value, then seasonals."""
    order = list(dict.fromkeys(passes))
    result = np.empty((len(windows), keep, 1 + len(order)))
    for window, kept in zip(windows, result, strict=True):
        parts = np.zeros((1 + len(order), len(window)))
        rest = np.subtract(window, window[-1], dtype=np.float64)
        for smoothers in passes:
            seasonal = parts[1 + order.index(smoothers)]
            rest += seasonal
            _stl(rest, smoothers, rounds, parts[0], seasonal)
            rest -= seasonal
        kept[:] = parts[:, -keep:].T
    return result


@_kernel
def _stl(values: Floats, options: Smoothers, rounds: int, trend: Floats, seasonal: Floats) -> None:
    length, period = len(values), options.period
    even, weights = np.ones(length), np.ones(length)
    rest, low, cycles = np.empty(length), np.empty(length), np.empty(length + 2 * period)
    for step in range(length):
        trend[step] = 0.0
    for done in range(rounds + 1):
        if done:
            _reweigh(values, trend, seasonal, weights)
        for _ in range(options.inner_iter):
            for step in range(length):
                rest[step] = values[step] - trend[step]
            _smooth_phases(rest, weights, options, cycles)
            for step in range(length):
                seasonal[step] = cycles[step + period]
            _average(cycles, period)
            _loess(cycles[:length], even, options.low_pass, 1, low)
            for step in range(length):
                seasonal[step] -= low[step]
                rest[step] = values[step] - seasonal[step]
            _loess(rest, weights, options.trend, options.trend_deg, trend)


@_kernel
def _reweigh(values: Floats, trend: Floats, seasonal: Floats, weights: Floats) -> None:
    """Bisquare weights, which reach zero at six times the median absolute residual."""
    for step in range(len(values)):
        weights[step] = abs(values[step] - trend[step] - seasonal[step])
    limit = 6 * np.median(weights)
    for step in range(len(values)):
        size = weights[step]
        if limit == 0 or size <= 0.001 * limit:
            weights[step] = 1.0
        else:
            weights[step] = (1 - (size / limit) ** 2) ** 2 if size <= 0.999 * limit else 0.0


@_kernel
def _smooth_phases(values: Floats, weights: Floats, options: Smoothers, cycles: Floats) -> None:
    """Smooth each phase across cycles, and extend it by one cycle at both ends."""
    period = options.period
    most = len(values) // period + 1
    points, shares, smooth = np.empty(most), np.empty(most), np.empty(most + 2)
    for phase in range(period):
        count = (len(values) - phase - 1) // period + 1
        for cycle in range(count):
            points[cycle] = values[cycle * period + phase]
            shares[cycle] = weights[cycle * period + phase]
        _loess(points[:count], shares, options.seasonal, options.seasonal_deg, smooth[: count + 2])
        for cycle in range(count + 2):
            cycles[cycle * period + phase] = smooth[cycle]


@_kernel
def _average(values: Floats, period: int) -> None:
    """Three moving averages in place, which leave the result two periods shorter."""
    length = len(values)
    for width in period, period, 3:
        total = 0.0
        for step in range(width - 1):
            total += values[step]
        length -= width - 1
        for step in range(length):
            total += values[step + width - 1]
            leaving, values[step] = values[step], total / width
            total -= leaving


@_kernel
def _loess(values: Floats, weights: Floats, width: int, degree: int, smooth: Floats) -> None:
    """Weighted LOESS into `smooth`, which is as long as `values` or a step longer at each end."""
    length = len(values)
    margin, used = (len(smooth) - length) // 2, min(width, length)
    tricube, place = np.empty(used), -2
    for at in range(-margin, length + margin):
        first = max(0, min(at - used // 2, length - used))
        if at - first != place:  # away from the ends, every fit has the same neighbourhood
            place = at - first
            radius = max(place, used - 1 - place) + (width - used) // 2
            for point in range(used):
                ratio = abs(point - place) / radius
                inside = 1.0 if ratio <= 0.001 else (1 - ratio**3) ** 3
                tricube[point] = inside if ratio <= 0.999 else 0.0

        near, shares = values[first:], weights[first:]
        total = centre = level = 0.0
        for point in range(used):
            weight = tricube[point] * shares[point]
            total += weight
            centre += weight * point
            level += weight * near[point]
        if total <= 0:  # every neighbour is an outlier
            smooth[at + margin] = values[at] if 0 <= at < length else np.nan
            continue
        centre, level = centre / total, level / total
        if degree:
            spread = slope = 0.0
            for point in range(used):
                lever = tricube[point] * shares[point] * (point - centre)
                spread += lever * (point - centre)
                slope += lever * near[point]
            if spread > total * (0.001 * (length - 1)) ** 2:
                level += slope / spread * (place - centre)
        smooth[at + margin] = level
    if np.isnan(smooth[0]):
        smooth[0] = smooth[1]
    if np.isnan(smooth[-1]):
        smooth[-1] = smooth[-2]
