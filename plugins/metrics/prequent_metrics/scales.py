"""How much each series changed in training, by which its errors are scaled."""

from itertools import pairwise

import numpy as np

from prequent import Floats, Ints, Outcomes

_AT_ONCE = 2**16
"""Readings: few enough to stay in the processor's cache."""


def mean_changes(outcomes: Outcomes, lag: int, size: np.ufunc, trim_zeros: bool) -> Floats:
    """`(n, 1)`: the mean `size` of the changes over `lag` steps in each row's series, or else 0.

    With `trim_zeros`, a series starts at its first reading that is not 0.
    """
    series, rows = np.unique(outcomes.series, return_inverse=True)
    training = [outcomes.training[each] for each in series.tolist()]
    lengths = np.fromiter(map(len, training), np.int64, len(training))
    edges = np.flatnonzero(np.diff(np.cumsum(lengths) // _AT_ONCE, prepend=-1, append=-1))
    means = np.zeros(len(series))
    for first, stop in pairwise(edges.tolist()):
        # The padding keeps every series' start, and its end, a place among the changes.
        readings = np.concatenate([*training[first:stop], np.ones(lag + 1)])
        ends = np.cumsum(lengths[first:stop])
        starts = ends - lengths[first:stop]
        if trim_zeros and not (np.abs(readings[starts]) > 0).all():
            others = np.flatnonzero(np.abs(readings) > 0)
            starts = np.minimum(others[others.searchsorted(starts)], ends)
        changes = readings[lag:] - readings[:-lag]
        means[first:stop] = _means(size(changes, out=changes), starts, ends - lag)
    return means[rows, None]


def _means(values: Floats, starts: Ints, stops: Ints) -> Floats:
    """Of each stretch, without its NaN. 0 if that leaves nothing."""
    counts = np.maximum(stops - starts, 0)
    bounds = np.column_stack([starts, starts + counts]).ravel()
    sums = np.add.reduceat(values, bounds)[::2]
    if np.isnan(sums).any():
        gaps = np.isnan(values)
        sums = np.add.reduceat(np.where(gaps, 0, values), bounds)[::2]
        counts -= np.add.reduceat(gaps, bounds, dtype=np.int64)[::2]
    return np.where(counts > 0, sums / np.maximum(counts, 1), 0)
