"""Ensemble empirical mode decomposition (Wu and Huang, 2009), with noise in opposite pairs."""

import numpy as np

from prequent import Decomposer, Floats, hookimpl
from prequent_decomposers.emd import sifted
from prequent_decomposers.noisy import NoisyEmd, white_noise
from prequent_decomposers.units import restored, standardised


class Eemd(NoisyEmd):
    """Averages the modes of noisy copies of each window, which keeps each mode to one scale."""

    def decompose(self, windows: Floats, keep: int) -> Floats:
        signals, deviation = standardised(windows)
        modes = len(self.components) - 1
        parts = np.zeros((len(windows), keep, modes + 1))
        for noise in white_noise(self.seed, self.trials, windows.shape[1]):
            parts += sifted(signals + self.noise * noise, keep, modes, self.sifts)
        return restored(parts / self.trials, deviation, windows, slowest=-1)


@hookimpl
def prequent_decomposers() -> dict[str, type[Decomposer]]:
    return {"eemd": Eemd}
