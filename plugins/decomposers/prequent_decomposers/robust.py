"""STL and MSTL with robustness weights, which differ by window, so that no one matrix serves."""

import numpy as np

from prequent import Floats
from prequent_decomposers.products import COLUMNS
from prequent_decomposers.reweighing import Space, refit
from prequent_decomposers.smoothers import Smoothers

_TILE_SIZE = 2**14


def split(windows: Floats, keep: int, passes: tuple[Smoothers, ...], rounds: int) -> Floats:
    """`(n, length)` to `(n, keep, 1 + periods)`: the trend less the last value, then seasonals."""
    count, length = windows.shape
    order = list(dict.fromkeys(passes))
    # Tiles of one shape stay in the processor's cache, and round alike in any batch.
    size = COLUMNS * min(max(_TILE_SIZE // length // COLUMNS, 1), 4)
    spaces = [Space.of(length, size, smoothers.period) for smoothers in order]
    result = np.empty((count, keep, 1 + len(order)))
    rest, parts = np.empty((length, size)), np.empty((1 + len(order), length, size))
    for start in range(0, count, size):
        rows = windows[start : start + size]
        rest[:], parts[:] = 0, 0
        rest[:, : len(rows)] = (rows - rows[:, -1:]).T
        for smoothers in passes:
            place = order.index(smoothers)
            trend, seasonal = parts[0], parts[1 + place]
            rest += seasonal
            _fit(rest, smoothers, rounds, spaces[place], trend, seasonal)
            rest -= seasonal
        result[start : start + size] = parts[:, -keep:, : len(rows)].T
    return result


def _fit(
    values: Floats, smoothers: Smoothers, rounds: int, space: Space, trend: Floats, seasonal: Floats
) -> None:
    """Write the trend and the seasonal of each column of `(length, m)`."""
    trend[:] = 0
    length, limits, sizes = len(values), np.zeros(values.shape[1]), space.sizes
    for _ in range(rounds + 1):
        refit(values, limits, smoothers, space, trend, seasonal)
        sizes.sort()  # faster than any median in numba, as NumPy sorts in SIMD
        limits = 3 * (sizes[:, (length - 1) // 2] + sizes[:, length // 2])  # six medians
