"""Complete ensemble EMD with adaptive noise, as improved by Colominas and others (2014)."""

import numpy as np

from prequent import Decomposer, Floats, hookimpl
from prequent_decomposers.emd import sifted
from prequent_decomposers.noisy import NoisyEmd, white_noise
from prequent_decomposers.units import restored, standardised


class Ceemdan(NoisyEmd):
    """Takes off one mode at a time, each averaged over noisy copies of what the last one left."""

    def decompose(self, windows: Floats, keep: int) -> Floats:
        rest, deviation = standardised(windows)
        length = windows.shape[1]
        parts = np.zeros((len(windows), keep, len(self.components)))
        for index, noises in enumerate(self._noise_modes(length)):
            # As in EMD, a rest with under two extrema has no more modes.
            rows = np.flatnonzero(sifted(rest, length, 1, 1)[:, :, 0].any(axis=1))
            signals = rest[rows]
            size = self.noise * signals.std(axis=1, keepdims=True)
            mode = np.zeros_like(signals)
            for noise in noises:  # which cancel, so the mean mode is the rest less the mean residue
                mode += sifted(signals + size * noise, length, 1, self.sifts)[:, :, 0]
            mode /= self.trials
            rest[rows] -= mode
            parts[rows, :, index] = mode[:, -keep:]
        parts[:, :, -1] = rest[:, -keep:]
        return restored(parts, deviation, windows, slowest=-1)

    def _noise_modes(self, length: int) -> Floats:
        """`(modes, trials, length)`: each noise's modes, over the deviation of its first."""
        noise = white_noise(self.seed, self.trials, length)
        modes = sifted(noise, length, len(self.components) - 1, self.sifts)[:, :, :-1]
        first = modes[:, :, 0].std(axis=1, keepdims=True)
        return np.ascontiguousarray(modes.transpose(2, 0, 1) / np.where(first > 0, first, 1))


@hookimpl
def prequent_decomposers() -> dict[str, type[Decomposer]]:
    return {"ceemdan": Ceemdan}
