"""The loops that NumPy cannot take at once."""

import numpy as np

from prequent import Floats, Ints
from prequent_kernels import kernel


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
def recent_error(
    values: Floats, made: Floats, usual: Floats, ages: Ints, rate: float, errors: Floats
) -> None:
    """Write the smoothed size of a rule's misses, drawn to the `usual` one while they are few."""
    mean, count = 0.0, 0
    for row in range(len(values)):
        if ages[row] == 0:
            mean, count = 0.0, 0
        miss = abs(values[row] - made[row])
        if not np.isnan(miss):
            count += 1
            mean += max(rate, 1 / count) * (miss - mean)
        errors[row] = mean
        if count < 100:
            doubt = (1 - count / 100) * 4 / (4 + count)
            errors[row] = max(mean, doubt * usual[row] / 2) ** (1 - doubt) * usual[row] ** doubt


@kernel
def between(values: Floats, rows: Ints, firsts: Ints, lasts: Ints) -> Floats:
    """The values at `rows`: NaN before each one's first row, and its last row's after that."""
    found = np.empty(len(rows))
    for each, row in enumerate(rows):
        found[each] = values[min(row, lasts[each])] if row >= firsts[each] else np.nan
    return found


@kernel
def settled(inputs: Floats) -> Floats:
    """In place: NaN as 0, within 8 either way, and to five decimals.

    Unrounded, a tree could split on rounding errors, which differ from batch to batch.
    """
    for row in range(len(inputs)):
        value = 0.0 if np.isnan(inputs[row]) else min(max(inputs[row], -8.0), 8.0)
        inputs[row] = np.rint(value * 1e5) / 1e5
    return inputs


@kernel
def shifted_sum(total: Floats, values: Floats, factor: int, lag: int, ages: Ints) -> None:
    """Add `factor` times the value `lag` rows before, which is NaN before a series' start."""
    total[:lag] = np.nan
    earlier, later, old = values[: max(len(values) - lag, 0)], total[lag:], ages[lag:]
    for row in range(len(later)):
        later[row] += factor * earlier[row] if old[row] >= lag else np.nan


@kernel
def shares_by_error(errors: Floats, least: Floats) -> None:
    """Replace `(rules, rows)` errors with weights that fall with their eighth power."""
    totals = np.zeros(len(least))
    for own in errors:
        for row in range(len(own)):
            own[row] = (least[row] / own[row] if own[row] > 0 else 1.0) ** 8
            totals[row] += own[row]
    for own in errors:
        for row in range(len(own)):
            own[row] /= totals[row]
