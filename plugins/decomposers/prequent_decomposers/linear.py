"""STL and MSTL without robustness weights, where the components are linear in the window.

Both are backfitting: each update replaces one part by a smooth of what the other parts leave.
Running the updates backwards, transposed, gives the weight of every input step in one output,
so the matrix for the kept steps is found without the rest of it.
"""

import threading
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from prequent import Floats
from prequent_decomposers.loess import Loess
from prequent_decomposers.smoothers import Seasonal, Smoothers

_MOST_KEPT = 1024
_MOST_WEIGHTS = 2**23
_TILE = 48
_building = threading.Lock()


def split(windows: Floats, keep: int, passes: tuple[Smoothers, ...]) -> Floats:
    """`(n, length)` to `(n, keep, 1 + periods)`: the trend less the last value, then seasonals."""
    count, length = windows.shape
    parts = 1 + len(set(passes))
    matrix = None
    if keep <= _MOST_KEPT and length * keep * parts <= _MOST_WEIGHTS:
        with _building:
            matrix = _matrix(length, keep, passes)

    # BLAS rounds differently from shape to shape. With one shape, a row gives the same bits in
    # any batch.
    tile = np.zeros((8 if matrix is None else _TILE, length))
    result = np.empty((count, keep, parts))
    for start in range(0, count, len(tile)):
        rows = windows[start : start + len(tile)]
        np.subtract(rows, rows[:, -1:], out=tile[: len(rows)])
        if matrix is None:
            fitted = _backfit(tile.T, passes)[:, -keep:].T
        else:
            fitted = (tile @ matrix).reshape(-1, keep, parts)
        result[start : start + len(rows)] = fitted[: len(rows)]
    return result


def _updates(
    length: int, passes: tuple[Smoothers, ...]
) -> Iterator[tuple[int, Seasonal | Loess | None]]:
    """Each part to replace, with its smoother. None clears the trend, as a pass begins."""
    order = list(dict.fromkeys(passes))
    for smoothers in passes:
        yield 0, None
        for _ in range(smoothers.inner_iter):
            yield 1 + order.index(smoothers), Seasonal(length, smoothers)
            yield 0, Loess(length, smoothers.trend, smoothers.trend_deg)


def _backfit(columns: Floats, passes: tuple[Smoothers, ...]) -> Floats:
    """`(length, m)` to `(parts, length, m)`."""
    parts = np.zeros((1 + len(set(passes)), *columns.shape))
    rest = columns.copy()
    for part, smoother in _updates(len(columns), passes):
        rest += parts[part]
        parts[part] = smoother.apply(rest) if smoother else 0
        rest -= parts[part]
    return parts


@lru_cache(maxsize=8)
def _matrix(length: int, keep: int, passes: tuple[Smoothers, ...]) -> Floats:
    """`(length, keep * parts)`: the weight of each input step in each kept value."""
    parts = 1 + len(set(passes))
    updates = list(_updates(length, passes))
    matrix = np.zeros((length, keep * parts))
    for start in range(0, keep * parts, _TILE):
        weights = matrix[:, start : start + _TILE]
        outputs = np.arange(weights.shape[1])
        step, wanted = np.divmod(start + outputs, parts)
        owed = np.zeros((parts, *weights.shape))
        owed[wanted, length - keep + step, outputs] = 1
        for part, smoother in reversed(updates):
            if smoother:
                share = smoother.transpose(owed[part])
                weights += share
                owed -= share
            owed[part] = 0
    return matrix
