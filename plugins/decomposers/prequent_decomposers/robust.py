"""STL and MSTL with robustness weights, which differ by window, so that no one matrix serves."""

import numpy as np

from prequent import Floats
from prequent_decomposers.loess import Loess, WeightedLoess
from prequent_decomposers.smoothers import Seasonal, Smoothers

_TILE_SIZE = 2**14


def split(windows: Floats, keep: int, passes: tuple[Smoothers, ...], rounds: int) -> Floats:
    """`(n, length)` to `(n, keep, 1 + periods)`: the trend less the last value, then seasonals."""
    count, length = windows.shape
    order = list(dict.fromkeys(passes))
    # Tiles of one shape stay in the processor's cache, and round alike in any batch.
    size = min(48, _TILE_SIZE // length // 8 * 8) or 1
    result = np.empty((count, keep, 1 + len(order)))
    for start in range(0, count, size):
        rows = windows[start : start + size]
        rest = np.zeros((length, size))
        rest[:, : len(rows)] = (rows - rows[:, -1:]).T
        parts = np.zeros((1 + len(order), length, size))
        for smoothers in passes:
            part = 1 + order.index(smoothers)
            rest += parts[part]
            parts[0], parts[part] = _fit(rest, smoothers, rounds)
            rest -= parts[part]
        result[start : start + size] = parts[:, -keep:, : len(rows)].T
    return result


def _fit(values: Floats, smoothers: Smoothers, rounds: int) -> tuple[Floats, Floats]:
    """The trend and the seasonal of each column of `(length, m)`."""
    trend, seasonal = np.zeros_like(values), np.zeros_like(values)
    loess = Loess(len(values), smoothers.trend, smoothers.trend_deg)
    for done in range(rounds + 1):
        weights = _bisquare(values - trend - seasonal) if done else None
        seasons = Seasonal(len(values), smoothers, weights)
        trends = loess if weights is None else WeightedLoess(loess, weights)
        for _ in range(smoothers.inner_iter):
            seasonal = seasons.apply(values - trend)
            trend = trends.apply(values - seasonal)
    return trend, seasonal


def _bisquare(residuals: Floats) -> Floats:
    """Weights that reach zero at six times a column's median absolute residual."""
    sizes = np.abs(residuals)
    ranked = np.sort(sizes.T.copy())  # faster than np.median, as NumPy sorts in SIMD
    limit = 3 * (ranked[:, (len(sizes) - 1) // 2] + ranked[:, len(sizes) // 2])
    ratio = sizes / np.where(limit > 0, limit, np.inf)
    weights: Floats = np.square(1 - np.square(np.minimum(ratio, 1)))
    weights[ratio <= 0.001] = 1
    weights *= ratio <= 0.999
    return weights
