"""The loops that NumPy cannot take at once."""

import numpy as np

from prequent import Floats, Ints
from prequent_kernels import kernel
from prequent_models.stepwise.arrays import Bins, Singles


@kernel
def smoothed(values: Floats, ages: Ints, rate: float, lag: int) -> Floats:
    """At each row, an exponential mean of every `lag`th value of its series up to it.

    It is the plain mean until that moves less than `rate`, and NaN before the first value.
    """
    means, counts = np.empty(len(values)), np.empty(len(values))
    for row in range(len(values)):
        mean, count, value = np.nan, 0.0, values[row]
        if ages[row] >= lag:
            mean, count = means[row - lag], counts[row - lag]
        if not np.isnan(value):
            count += 1
            share = max(rate, 1 / count)
            mean = value if share == 1 else mean + share * (value - mean)
        means[row], counts[row] = mean, count
    return means


@kernel
def recent_error(misses: Floats, usual: Floats, ages: Ints, rate: float) -> Floats:
    """The smoothed size of a rule's misses. While they are few, it is drawn to the `usual` one."""
    errors, mean, count = np.empty(len(misses)), 0.0, 0
    for row in range(len(misses)):
        if ages[row] == 0:
            mean, count = 0.0, 0
        if not np.isnan(misses[row]):
            count += 1
            mean += max(rate, 1 / count) * (abs(misses[row]) - mean)
        errors[row] = mean
        if count < 100:
            doubt = (1 - count / 100) * 4 / (4 + count)
            errors[row] = max(mean, doubt * usual[row] / 2) ** (1 - doubt) * usual[row] ** doubt
    return errors


@kernel
def adam(weights: Singles, slopes: Singles, moments: Singles, rates: Singles) -> None:
    """One step in place. `rates` are those of learning and decay, and the bias correction."""
    first, second = moments[0], moments[1]
    rate, kept, correction = rates[0], np.float32(1) - rates[1], rates[2]
    # Numbers that fade to nothing would be subnormal on the way, and many times slower.
    tiny = np.float32(1e-12)
    for place in range(len(weights)):
        slope = slopes[place] + tiny
        first[place] += np.float32(0.1) * (slope - first[place])
        second[place] += np.float32(0.01) * (slope * slope - second[place])
        size = np.sqrt(second[place] * correction) + np.float32(1e-6)
        weights[place] = weights[place] * kept - rate * first[place] / size


@kernel
def best_splits(bins: Bins, pulls: Singles, depth: int, width: int, penalty: float) -> Ints:
    """`(depth, 2)`: for each level of a tree, the input and the last bin that goes left.

    `bins` is `(inputs, n)`. All nodes of a level share one split: that which best fits `pulls`.
    """
    leaves, splits = np.zeros(len(pulls), np.int32), np.zeros((depth, 2), np.int64)
    for level in range(depth):
        most = -1.0
        for column in range(len(bins)):
            sums, own = np.zeros((width << level, 2), np.float32), bins[column]
            for row in range(len(pulls)):
                cell = leaves[row] * width + own[row]
                sums[cell, 0] += pulls[row]
                sums[cell, 1] += 1
            gains = np.zeros(width)
            for first in range(0, len(sums), width):
                for cell in range(first + 1, first + width):
                    sums[cell, 0] += sums[cell - 1, 0]
                    sums[cell, 1] += sums[cell - 1, 1]
                total, count = sums[first + width - 1, 0], sums[first + width - 1, 1]
                for edge in range(width):
                    left, some = sums[first + edge, 0], sums[first + edge, 1]
                    gains[edge] += left**2 / (some + penalty)
                    gains[edge] += (total - left) ** 2 / (count - some + penalty)
            for edge in range(width):
                if gains[edge] > most:
                    most, splits[level, 0], splits[level, 1] = gains[edge], column, edge
        own, edge = bins[splits[level, 0]], splits[level, 1]
        for row in range(len(pulls)):
            leaves[row] = 2 * leaves[row] + (own[row] > edge)
    return splits
