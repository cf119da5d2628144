"""The compiled kernel of variational mode decomposition."""

import numpy as np

from prequent import Floats
from prequent_kernels import kernel, routine

_MOST_ROUNDS = 500
_TOLERANCE = 1e-7
"""On a round's squared change in the bands, over the length of the mirrored window."""


@kernel
def fit_bands(spectra: Floats, alpha: float, bands: Floats, centres: Floats) -> None:
    """Split `(n, length)` cosine spectra into the zeros of `(n, k, length)`, using them up.

    `centres`, `(n, k)` in cycles a step, move from where they start. The first of a row stays.
    """
    length = spectra.shape[1]
    frequencies = np.empty(length)
    for index in range(length):
        frequencies[index] = index / (2 * length)
    for row in range(len(spectra)):
        for _ in range(_MOST_ROUNDS):
            change = 0.0
            for mode in range(bands.shape[1]):
                moved, centre = _refit(
                    bands[row, mode], spectra[row], frequencies, centres[row, mode], alpha
                )
                change += moved
                if mode > 0:
                    centres[row, mode] = centre
            if change <= _TOLERANCE * 2 * length:
                break


@routine
def _refit(
    band: Floats, rest: Floats, frequencies: Floats, centre: float, alpha: float
) -> tuple[float, float]:
    """Filter what the other bands leave. Gives the band's squared change and its new centre."""
    change = power = moment = 0.0
    for index in range(len(band)):
        free = rest[index] + band[index]
        away = frequencies[index] - centre
        fitted = free / (1 + alpha * away * away)
        step, square = fitted - band[index], fitted * fitted
        change += step * step
        power += square
        moment += square * frequencies[index]
        band[index], rest[index] = fitted, free - fitted
    return change, moment / power if power > 0 else centre
