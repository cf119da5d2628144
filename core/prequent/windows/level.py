"""Whether a window model should see the level, from which it learns a return to the mean."""

import numpy as np

from prequent.arrays import Floats, Mask
from prequent.filling import Filled
from prequent.panel import Panel
from prequent.windows.stacks import stacks

_CRITICAL = 2.86
"""The Dickey-Fuller test's bound at the 5% level, with a constant."""
_FEWEST_MEANS = 8
_LEAST_SHARE = 0.9


def returns_to_mean(training: Panel, season: int) -> bool:
    """Whether nine rows in ten lie in series that clearly come back to their mean.

    Within its training span, even a random walk seems to be drawn to that span's mean.
    """
    returning = np.zeros(len(training.names), bool)
    for series, values in stacks(training, Filled(training).target.filled):
        if len(values) >= _FEWEST_MEANS * season:
            returning[series] = _returns(values, season)
    return bool(np.average(returning, weights=training.lengths) >= _LEAST_SHARE)


def _returns(values: Floats, season: int) -> Mask:
    """Dickey-Fuller on each column's seasons' means, as a season's own swings pass for a return."""
    means = values[len(values) % season :].reshape(-1, season, values.shape[1]).mean(axis=1)
    levels, changes = (each - each.mean(axis=0) for each in (means[:-1], np.diff(means, axis=0)))
    with np.errstate(all="ignore"):  # a constant has no correlation, and so no return
        correlation = (levels * changes).sum(axis=0) / np.linalg.norm(levels, axis=0)
        correlation /= np.linalg.norm(changes, axis=0)
    return np.asarray(correlation < -_CRITICAL / np.sqrt(len(changes) - 2 + _CRITICAL**2))
