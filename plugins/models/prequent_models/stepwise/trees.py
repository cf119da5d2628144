"""Boosted trees with one split for each level. They are saved as plain arrays."""

import numpy as np

from prequent import Context, Floats, Ints, State
from prequent_models.stepwise.arrays import Bins, Sample, Singles
from prequent_models.stepwise.boosting import add_leaves, best_splits, binned, leaf_sums, reweigh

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
    # NumPy sorts much faster than it selects many quantiles.
    some = np.sort(sample.inputs[:: -(-count // _ROWS_FOR_BINS)].T.copy())
    edges = np.quantile(some, np.arange(1, _BINS) / _BINS, axis=1).T.astype(np.float32)
    # However rare a holiday or a promotion, it gets a bin of its own.
    edges[:, -1] = np.minimum(edges[:, -1], (edges[:, -2] + sample.inputs.max(axis=0)) / 2)
    bins = binned(sample.inputs, np.ascontiguousarray(edges))
    pulls, weights = np.empty((2, count), np.float32)
    # Pseudo-Huber loss: squared within this many usual errors, and absolute beyond.
    bend, every = 10.0 if mean else 0.2, max(2, count // _ROWS_FOR_SPLITS)
    misses, trees, counted = sample.aimed(mean).copy(), [], sample.weights * ~sample.held(0)
    parts = [bins[:, part::every].copy() for part in range(every)]
    for _ in range(int(np.clip(1.5 * sample.readings**0.5, 20, _MOST_ROUNDS))):
        context.checkpoint()
        reweigh(misses, counted, bend, pulls, weights)
        part = random.integers(every)
        columns = random.choice(width, -(-width // 4), replace=False)
        splits = best_splits(
            parts[part][columns], pulls[part::every].copy(), _DEPTH, _BINS, _PENALTY
        )
        columns, cuts = columns[splits[:, 0]], splits[:, 1]
        leaves = _leaves(bins, columns, cuts.astype(np.uint8))
        sums, sizes = leaf_sums(leaves, pulls, weights, 2**_DEPTH).T
        values = (_RATE * sums / (sizes + 2 * _PENALTY)).astype(np.float32)
        add_leaves(misses, leaves, -values)
        bounds = np.where(cuts < _BINS - 1, edges[columns, cuts.clip(max=_BINS - 2)], np.inf)
        trees.append((columns, bounds, values))
    return {"trees": [np.array(each) for each in zip(*trees, strict=True)]}


def predict(state: State, inputs: Floats | Singles) -> Floats:
    by_input, total = np.ascontiguousarray(inputs.T, np.float32), np.zeros(len(inputs))
    for columns, bounds, values in zip(*state["trees"], strict=True):
        total += values.take(_leaves(by_input, columns, bounds))
    return total


def _leaves(by_input: Bins | Singles, columns: Ints, bounds: Bins | Singles) -> Bins:
    leaves = np.zeros(by_input.shape[1], np.uint8)
    for column, bound in zip(columns, bounds, strict=True):
        leaves += leaves
        leaves += (by_input[column] > bound).view(np.uint8)
    return leaves
