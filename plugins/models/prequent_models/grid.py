"""Quantiles at fixed probabilities."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from prequent import Floats

GRID = (0.005, 0.025, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.975, 0.995)
MEDIAN = GRID.index(0.5)


def normal_scores(probabilities: Sequence[float]) -> Floats:
    return np.array([NormalDist().inv_cdf(each) for each in probabilities])


def pinballs(actual: Floats, quantiles: Floats) -> Floats:
    """The loss of each of `(..., len(GRID))` quantiles."""
    misses, shares = actual[..., None] - quantiles, np.array(GRID)
    return np.asarray(np.maximum(shares * misses, (shares - 1) * misses))
