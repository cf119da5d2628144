"""What the decompositions share that average EMD over noisy copies of a window."""

import numpy as np
from pydantic import Field

from prequent import Floats
from prequent_decomposers.emd import Emd


class NoisyEmd(Emd):
    trials: int = Field(default=20, ge=2, le=10_000, multiple_of=2)
    """Noisy copies to average; even, as each noise is added and subtracted. Time grows with it."""
    noise: float = Field(default=0.2, gt=0, le=10)
    """The noise's standard deviation, as a share of that of what it is added to."""
    seed: int = Field(default=0, ge=0, lt=2**31)
    """Decides the noise, which is the same in every window."""


def white_noise(seed: int, trials: int, length: int) -> Floats:
    """`(trials, length)`, standard normal. The second half is the first, negated."""
    # Unlike a Generator's, this stream is frozen, so a saved forecaster outlasts a NumPy upgrade.
    half = np.random.RandomState(seed).standard_normal((trials // 2, length))
    return np.concatenate([half, -half])
