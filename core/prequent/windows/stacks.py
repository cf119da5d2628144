"""Series of one length side by side, so that NumPy runs through many at a call."""

from collections.abc import Iterator

import numpy as np

from prequent.arrays import Floats, Ints
from prequent.panel import Panel

_ROWS_AT_ONCE = 2**15


def stacks(panel: Panel, values: Floats) -> Iterator[tuple[Ints, Floats]]:
    """Some `k` series and their `(length, k, ...)` rows of `values`, until all have been given."""
    order = np.argsort(panel.lengths, kind="stable")
    lengths, firsts = np.unique(panel.lengths[order], return_index=True)
    for length, alike in zip(lengths.tolist(), np.split(order, firsts[1:]), strict=True):
        size = max(1, _ROWS_AT_ONCE // max(length, 1))
        for first in range(0, len(alike), size):
            series = alike[first : first + size]
            yield series, values[np.arange(length)[:, None] + panel.starts[series]]
