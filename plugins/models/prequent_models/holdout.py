"""Holding training rows out, to see how a learner does on rows that it has not met."""

import numpy as np

from prequent import Mask

_STRETCHES = 50


def held_out(rows: int, folds: int, fold: int) -> Mask:
    """Of fifty stretches of the rows, one in every `folds`; none where rows are too few.

    Neighbouring windows overlap, so single rows would be no test, while one stretch at the end
    would hide a whole regime, or whole series of a panel.
    """
    places = np.arange(rows) * _STRETCHES // rows
    return np.asarray((places % folds == fold) & (rows >= _STRETCHES))
