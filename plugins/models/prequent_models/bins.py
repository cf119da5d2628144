"""Placing the edges of the bins that trees split between, without sorting every row."""

import numpy as np

MANY_ROWS = 2**16
_ROWS_PER_BIN = 64
_COARSE_BINS = 64


def edge_rows(inputs: np.ndarray, bins: int, coarse: int) -> np.ndarray | None:
    """A few rows that place the edges as well as all would. None where all are few enough.

    The first `coarse` columns are left with so few different values that they get few bins. Those
    narrow towards both ends, where the large changes lie.
    """
    size = max(_ROWS_PER_BIN * bins, MANY_ROWS // 4)
    if len(inputs) < 4 * size:
        return None
    # Drawn at random, since every so many rows could all fall on one hour or weekday.
    sample = inputs[np.random.default_rng(0).choice(len(inputs), size, replace=False)]
    even = np.linspace(0, 1, _COARSE_BINS)[1:-1]  # the two ends are added below
    # Narrower still, they would let trees single out the spikes of sparse sales.
    shares = (even + np.sin(even * np.pi / 2) ** 2) / 2
    ranks = np.round(shares * (size - 1)).astype(np.int64)
    sample[:, :coarse] = np.sort(sample[:, :coarse], axis=0)[np.resize(ranks, size)]
    # The extremes keep an edge for a flag that is too rare to be drawn.
    return np.vstack([sample, inputs.min(axis=0), inputs.max(axis=0)])
