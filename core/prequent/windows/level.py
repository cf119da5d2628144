"""Whether a window model should see the level, from which it learns a return to the mean."""

import numpy as np

from prequent.arrays import Floats
from prequent.filling import Filled
from prequent.panel import Panel

_CRITICAL = 2.86
"""The Dickey-Fuller test's bound at the 5% level, with a constant."""
_FEWEST_MEANS = 8
_LEAST_SHARE = 0.9


def returns_to_mean(training: Panel, season: int) -> bool:
    """Whether nine rows in ten lie in series that clearly come back to their mean.

    Within its training span, even a random walk seems to be drawn to that span's mean.
    """
    filled = Filled(training).target.filled
    spans = zip(training.starts, training.ends, strict=True)
    returning = [_returns(filled[start:end], season) for start, end in spans]
    return bool(np.average(returning, weights=training.lengths) >= _LEAST_SHARE)


def _returns(values: Floats, season: int) -> bool:
    """Dickey-Fuller on whole seasons' means, since a season's own swings pass for a return."""
    if len(values) < _FEWEST_MEANS * season:
        return False
    means = values[len(values) % season :].reshape(-1, season).mean(axis=1)
    levels, changes = (each - each.mean() for each in (means[:-1], np.diff(means)))
    with np.errstate(all="ignore"):  # a constant has no correlation, and so no return
        correlation = levels @ changes / np.linalg.norm(levels) / np.linalg.norm(changes)
    return bool(correlation < -_CRITICAL / np.sqrt(len(changes) - 2 + _CRITICAL**2))
