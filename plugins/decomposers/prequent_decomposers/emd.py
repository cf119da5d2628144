"""Empirical mode decomposition (Huang and others, 1998)."""

from typing import Self

import numpy as np
from pydantic import Field

from prequent import Decomposer, Floats, Task, hookimpl
from prequent_decomposers.spans import LEAST_SPAN, USUAL_SPAN, choose_span


class Emd(Decomposer):
    """Sifts each window into a fixed number of modes, fastest first, and a residue."""

    span: int | None = Field(default=None, ge=LEAST_SPAN)
    """Steps of history decomposed at each origin: 256, less in short data."""
    modes: int | None = Field(default=None, ge=1, le=32)
    """Modes to keep: 5, fewer in a span under 128. Missing ones are zero; more join the residue."""
    sifts: int = Field(default=10, ge=1, le=1000)
    """Times that the mean of the envelopes is taken off each mode."""

    @property
    def components(self) -> tuple[str, ...]:
        modes = range(1, self._modes(self.span or USUAL_SPAN) + 1)
        return (*(f"mode_{number}" for number in modes), "residue")

    def prepare(self, task: Task) -> Self:
        span = choose_span(self.span, USUAL_SPAN, LEAST_SPAN, task)
        return self.model_copy(update={"span": span, "modes": self._modes(span)})

    def decompose(self, windows: Floats, keep: int) -> Floats:
        return sifted(windows, keep, len(self.components) - 1, self.sifts)

    def _modes(self, span: int) -> int:
        # Each mode is about twice as slow as the one before, so half the span holds one fewer.
        return self.modes or min(5, span.bit_length() - 3)


def sifted(windows: Floats, keep: int, modes: int, sifts: int) -> Floats:
    """`(n, length)` to `(n, keep, modes + 1)`: the modes, then the residue."""
    from prequent_decomposers.sifting import sift  # numba is slow to import

    if keep > windows.shape[1]:  # the kernel checks no bounds
        raise ValueError(f"cannot keep {keep} steps of windows of {windows.shape[1]}")
    result = np.zeros((len(windows), keep, modes + 1))
    # One array type, so that the kernel is compiled once whatever view comes in.
    sift(np.array(windows, dtype=np.float64, order="C"), sifts, result)
    return result


@hookimpl
def prequent_decomposers() -> dict[str, type[Decomposer]]:
    return {"emd": Emd}
