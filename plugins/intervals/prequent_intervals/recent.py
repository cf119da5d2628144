"""Widening or narrowing as errors arrive, from a finite memory of them."""

from typing import Any

import numpy as np

from prequent import Floats, Histories, Ints, Outcomes, ranges

MEMORY = 64
"""How many of a series' latest origins count."""
STEADY = 20.0
"""How many errors of the expected size are counted beside them."""
OWN = 20.0
_GRAIN = 1024
"""Sizes are summed in whole parts of this, so that no rounding passes from series to series."""
_LARGEST = 8


def sizes_of(standard: Floats) -> Ints:
    """Errors against their expected size, which is `_GRAIN`; -1 where there is none."""
    sizes = np.minimum(np.abs(standard) * np.sqrt(np.pi / 2), _LARGEST) * _GRAIN
    return np.where(np.isnan(sizes), -1, np.rint(sizes)).astype(np.int64)


def remember(sizes: Ints, outcomes: Outcomes) -> dict[str, Any]:
    """The latest of each series, to go on from."""
    sizes, series = sizes[~outcomes.fallback], outcomes.series[~outcomes.fallback]
    present, counts = np.unique(series, return_counts=True)
    kept = np.minimum(counts, MEMORY)
    rows = ranges(np.cumsum(counts) - kept, kept)
    names = [outcomes.names[each] for each in present]
    return {"names": names, "counts": kept, "sizes": sizes[rows].astype(np.int16)}


def factors(
    sizes: Ints, histories: Histories, outcomes: Outcomes, overlap: Floats, earlier: dict[str, Any]
) -> Floats:
    """`(n, steps)`: how large the errors known at each origin have been, against expectation."""
    places = {name: place for place, name in enumerate(outcomes.names)}
    owners = np.repeat([places.get(name, -1) for name in earlier["names"]], earlier["counts"])
    steps, lengths, own = np.arange(1, sizes.shape[1] + 1), histories.lengths, ~outcomes.fallback
    # One rising key for series and time, with what was remembered before all else of its series.
    span = int(lengths.max()) + len(steps) + 1
    now = outcomes.series * span + len(steps) + lengths
    keys = np.concatenate([owners * span, now[own]])
    order = np.argsort(keys, kind="stable")
    keys, sizes = keys[order], np.concatenate([earlier["sizes"], sizes[own]])[order]
    first = np.maximum(keys.searchsorted(now) - MEMORY, keys.searchsorted(outcomes.series * span))
    sums, counts = np.empty((2, len(now), len(steps)))
    for column, step in enumerate(steps):
        stop = np.maximum(keys.searchsorted(now - step, "right"), first)
        total = np.append(0, np.cumsum(sizes[:, column].clip(min=0))) / _GRAIN
        seen = np.append(0, np.cumsum(sizes[:, column] >= 0))
        sums[:, column] = (total[stop] - total[first]) / overlap[column]
        counts[:, column] = (seen[stop] - seen[first]) / overlap[column]
    # All steps together count as much as the one that tells most.
    share = (1 / overlap).max() / (1 / overlap).sum()
    common = (share * sums.sum(axis=1) + STEADY) / (share * counts.sum(axis=1) + STEADY)
    return np.asarray((sums + OWN * common[:, None]) / (counts + OWN))
