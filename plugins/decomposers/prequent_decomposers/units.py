"""Taking the level and the units out of windows, so that neither changes a decomposition."""

import numpy as np

from prequent import Floats


def standardised(windows: Floats) -> tuple[Floats, Floats]:
    """`(n, length)` less its last value and over its standard deviation, and that, `(n, 1)`.

    A constant window gives zeros, and a deviation of 0.
    """
    # In C order, a row is summed the same way in any batch.
    changes = np.subtract(windows, windows[:, -1:], dtype=np.float64, order="C")
    peak = np.abs(changes).max(axis=1, keepdims=True)
    changes /= np.where(peak > 0, peak, 1)  # or the squares could overflow
    deviation = changes.std(axis=1, keepdims=True)
    return changes / np.where(peak > 0, deviation, 1), peak * deviation


def restored(parts: Floats, deviation: Floats, windows: Floats, slowest: int) -> Floats:
    """The `(n, keep, k)` parts of standardised `windows`, put back into their units in place."""
    parts *= deviation[:, :, None]
    parts[:, :, slowest] += windows[:, -1:]
    return parts
