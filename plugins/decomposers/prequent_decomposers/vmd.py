"""Variational mode decomposition (Dragomiretskiy and Zosso, 2014)."""

from typing import Self

import numpy as np
from pydantic import Field

from prequent import Decomposer, Floats, Task, hookimpl
from prequent_decomposers.spans import LEAST_SPAN, USUAL_SPAN, choose_span
from prequent_decomposers.units import restored, standardised


class Vmd(Decomposer):
    """Fits narrow bands of frequencies to each window: modes, fastest first, and a trend."""

    span: int | None = Field(default=None, ge=LEAST_SPAN)
    """Steps of history decomposed at each origin: 256, less in short data."""
    modes: int = Field(default=5, ge=2, le=32)
    """Bands to fit, known as K. The trend is one of them, held at frequency 0."""
    alpha: float = Field(default=2000, gt=0, le=1e9)
    """The penalty on a band's width. More makes the modes smoother and the residual larger."""

    @property
    def components(self) -> tuple[str, ...]:
        return (*(f"mode_{number}" for number in range(1, self.modes)), "trend", "residual")

    def prepare(self, task: Task) -> Self:
        span = choose_span(self.span, USUAL_SPAN, LEAST_SPAN, task)
        return self.model_copy(update={"span": span})

    def decompose(self, windows: Floats, keep: int) -> Floats:
        from scipy.fft import dct, idct  # slow to import, as is numba

        from prequent_decomposers.bands import fit_bands

        signals, deviation = standardised(windows)
        # The method mirrors the window and scales its spectrum by real gains, which leaves the
        # phases alone. What remains is the cosine transform: real, and half as long.
        bands = np.zeros((len(windows), self.modes, windows.shape[1]))
        centres = np.tile(np.arange(self.modes) / (2 * self.modes), (len(windows), 1))
        fit_bands(dct(signals), float(self.alpha), bands, centres)
        order = np.argsort(centres, axis=1, kind="stable")[:, ::-1, None]
        modes = np.take_along_axis(idct(bands, overwrite_x=True)[:, :, -keep:], order, axis=1)
        residual = signals[:, -keep:] - sum(modes.swapaxes(0, 1))
        parts = np.dstack([modes.swapaxes(1, 2), residual])
        return restored(parts, deviation, windows, slowest=-2)


@hookimpl
def prequent_decomposers() -> dict[str, type[Decomposer]]:
    return {"vmd": Vmd}
