"""Boosted trees with one split for each level. They are saved as plain arrays."""

import numpy as np

from prequent import Context, Floats, Ints, State
from prequent_models.stepwise.arrays import Bins, Sample, Singles
from prequent_models.stepwise.kernels import best_splits

_MOST_ROUNDS = 200
_DEPTH = 6
_BINS = 32
_RATE = 0.2
_PENALTY = 20.0
"""Rows' worth of belief that a leaf changes nothing."""
_ROWS_FOR_SPLITS = 15_000
_ROWS_FOR_BINS = 5_000


def fit(sample: Sample, mean: bool, random: np.random.Generator, context: Context) -> State:
    count, width = sample.inputs.shape
    some = sample.inputs[:: -(-count // _ROWS_FOR_BINS)]
    edges = np.quantile(some, np.arange(1, _BINS) / _BINS, axis=0).T.astype(np.float32)
    # However rare a holiday or a promotion, it gets a bin of its own.
    edges[:, -1] = np.minimum(edges[:, -1], (edges[:, -2] + sample.inputs.max(axis=0)) / 2)
    bins = np.zeros((width, count), np.uint8)
    for into, column, own in zip(bins, sample.inputs.T, edges, strict=True):
        values = np.ascontiguousarray(column)
        for edge in own:
            into += values > edge
    # Pseudo-Huber loss: squared within this many usual errors, and absolute beyond.
    bend, every = 10 if mean else 0.2, max(2, count // _ROWS_FOR_SPLITS)
    misses, trees, counted = sample.aimed(mean).copy(), [], sample.weights * ~sample.held(0)
    for _ in range(int(np.clip(1.5 * sample.readings**0.5, 20, _MOST_ROUNDS))):
        context.checkpoint()
        weights = counted * max(bend, 1) / np.sqrt(misses**2 + bend**2)
        pulls, rows = misses * weights, slice(random.integers(every), None, every)
        columns = random.choice(width, -(-width // 4), replace=False)
        own = np.ascontiguousarray(bins[columns, rows])
        splits = best_splits(own, pulls[rows].copy(), _DEPTH, _BINS, _PENALTY)
        columns, cuts = columns[splits[:, 0]], splits[:, 1]
        leaves = _leaves(bins, columns, cuts.astype(np.uint8))
        sums, sizes = (np.bincount(leaves, each, 2**_DEPTH) for each in (pulls, weights))
        values = (_RATE * sums / (sizes + 2 * _PENALTY)).astype(np.float32)
        misses -= values[leaves]
        bounds = np.where(cuts < _BINS - 1, edges[columns, cuts.clip(max=_BINS - 2)], np.inf)
        trees.append((columns, bounds, values))
    return {"trees": [np.array(each) for each in zip(*trees, strict=True)]}


def predict(state: State, inputs: Floats | Singles) -> Floats:
    by_input, total = np.ascontiguousarray(inputs.T, np.float32), np.zeros(len(inputs))
    for columns, bounds, values in zip(*state["trees"], strict=True):
        total += values[_leaves(by_input, columns, bounds)]
    return total


def _leaves(by_input: Bins | Singles, columns: Ints, bounds: Bins | Singles) -> Ints:
    leaves = np.zeros(by_input.shape[1], np.uint8)
    for column, bound in zip(columns, bounds, strict=True):
        leaves += leaves
        leaves += by_input[column] > bound
    return leaves.astype(np.int64)
