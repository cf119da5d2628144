"""The loops of the boosted trees."""

import numpy as np

from prequent import Floats, Ints
from prequent_kernels import kernel, routine
from prequent_models.stepwise.arrays import Bins, Singles

_COUNT_BITS = 20
_UNIT = 2**20
"""A row's pull, in parts of this, shares an integer with a count of 1: one addition does both."""
_BLOCK = 256


@kernel
def binned(inputs: Singles, edges: Singles) -> Bins:
    """`(inputs, n)`: how many of its `(inputs, k)` edges each of `(n, inputs)` values exceeds."""
    count, width = inputs.shape
    bins = np.empty((width, count), np.uint8)
    values, found = np.zeros(_BLOCK, np.float32), np.empty(_BLOCK, np.int32)
    for first in range(0, count, _BLOCK):
        size = min(_BLOCK, count - first)
        for column in range(width):
            for row in range(size):
                values[row], found[row] = inputs[first + row, column], 0
            for edge in edges[column]:
                for row in range(size):
                    found[row] += values[row] > edge
            for row in range(size):
                bins[column, first + row] = found[row]
    return bins


@kernel
def best_splits(bins: Bins, pulls: Singles, depth: int, width: int, penalty: float) -> Ints:
    """`(depth, 2)`: for each level of a tree, the input and the last bin that goes left.

    `bins` is `(inputs, n)`. All nodes of a level share one split: that which best fits `pulls`.
    """
    count, splits = len(pulls), np.zeros((depth, 2), np.int64)
    packed = np.empty(count, np.int64)
    for row in range(count):
        packed[row] = (np.int64(pulls[row] * _UNIT) << _COUNT_BITS) + 1
    sums = np.zeros((len(bins), width << (depth - 1)), np.int64)
    nodes, rows = np.zeros(count, np.uint32), np.arange(count).astype(np.uint32)
    cells, values, size = nodes.copy(), packed.copy(), count
    for level in range(depth):
        most, stop = -1.0, width << level
        for column in range(len(bins)):
            own, into = bins[column], sums[column]
            for each in range(size):
                into[cells[each] + own[rows[each]]] += values[each]
            for cell in range(stop // 2 if level else 0):
                into[cell] -= into[cell + stop // 2]
            gain, edge = _best_edge(into[:stop], width, penalty)
            if gain > most:
                most, splits[level, 0], splits[level, 1] = gain, column, edge
        # The smaller side moves to new nodes. What stays behind then follows by subtraction.
        own, edge, size, right = bins[splits[level, 0]], splits[level, 1], 0, 0
        for row in range(count):
            right += own[row] > edge
        for row in range(count):
            moves = (own[row] > edge) == (2 * right < count)
            nodes[row] += stop * moves
            rows[size], cells[size], values[size] = row, nodes[row], packed[row]
            size += moves
    return splits


@routine
def _best_edge(sums: Ints, width: int, penalty: float) -> tuple[float, int]:
    """The gain and the bin of the best split, from the packed sums of each node's bins."""
    gains, lefts = np.zeros(width), np.empty(width, np.int64)
    for first in range(0, len(sums), width):
        total = 0
        for edge in range(width):
            total += sums[first + edge]
            lefts[edge] = total
        for edge in range(width):
            gains[edge] += _gain(lefts[edge], penalty) + _gain(total - lefts[edge], penalty)
    best = 0
    for edge in range(width):
        best = edge if gains[edge] > gains[best] else best
    return gains[best], best


@routine
def _gain(packed: int, penalty: float) -> float:
    pull, count = float(packed >> _COUNT_BITS), packed & ((1 << _COUNT_BITS) - 1)
    return pull * pull / (count + penalty)


@kernel
def leaf_sums(leaves: Bins, pulls: Singles, weights: Singles, count: int) -> Floats:
    """`(count, 2)`: the pulls and the weights in each leaf."""
    # Neighbours often share a leaf, and would wait for each other's additions.
    sums = np.zeros((count, 4, 2))
    for row in range(len(leaves)):
        sums[leaves[row], row & 3, 0] += pulls[row]
        sums[leaves[row], row & 3, 1] += weights[row]
    return sums[:, 0] + sums[:, 1] + sums[:, 2] + sums[:, 3]


@kernel
def add_leaves(totals: Singles, leaves: Bins, values: Singles) -> None:
    for row in range(len(leaves)):
        totals[row] += values[leaves[row]]


@kernel
def reweigh(
    misses: Singles, counted: Singles, bend: float, pulls: Singles, weights: Singles
) -> None:
    """Fill `pulls` and `weights` for a loss that is squared within `bend` and absolute beyond."""
    top, bent = np.float32(max(bend, 1)), np.float32(bend**2)
    for row in range(len(misses)):
        weights[row] = counted[row] * top / np.sqrt(misses[row] * misses[row] + bent)
        pulls[row] = misses[row] * weights[row]
