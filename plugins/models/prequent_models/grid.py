"""Quantiles at fixed probabilities, and reading others off them."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from prequent import Floats

GRID = (0.005, 0.025, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.975, 0.995)
MEDIAN = GRID.index(0.5)


def normal_scores(probabilities: Sequence[float]) -> Floats:
    return np.array([NormalDist().inv_cdf(each) for each in probabilities])


def read_off(quantiles: Floats, given: Sequence[float], wanted: Sequence[float]) -> Floats:
    """`(..., given)` to `(..., wanted)`, along straight lines in normal scores, even outside."""
    have, want = normal_scores(given), normal_scores(wanted)
    low = np.clip(have.searchsorted(want, "right") - 1, 0, len(have) - 2)
    share = (want - have[low]) / (have[low + 1] - have[low])
    return np.asarray(quantiles[..., low] + share * (quantiles[..., low + 1] - quantiles[..., low]))


def pinballs(actual: Floats, quantiles: Floats) -> Floats:
    """The loss of each of `(..., len(GRID))` quantiles."""
    misses, shares = actual[..., None] - quantiles, np.array(GRID)
    return np.asarray(np.maximum(shares * misses, (shares - 1) * misses))
