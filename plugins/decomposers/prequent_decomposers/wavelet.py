"""The undecimated (à trous) wavelet transform."""

from typing import Self

import numpy as np
from pydantic import Field, field_validator

from prequent import Decomposer, Floats, Task, hookimpl
from prequent_decomposers.spans import LEAST_SPAN, USUAL_SPAN, choose_span, require_room

_FAMILIES = ("haar", "db", "sym", "coif")


class Wavelet(Decomposer):
    """Smooths each window at doubling scales: what each smoothing takes off, and the trend left."""

    span: int | None = Field(default=None, ge=LEAST_SPAN)
    """Steps of history decomposed at each origin: 256, more for many levels, less in short data."""
    wavelet: str = "haar"
    """The filter, by its name in PyWavelets: haar, db1 to db38, sym2 to sym20, coif1 to coif17."""
    levels: int | None = Field(default=None, ge=1, le=16)
    """Details to take off: 5, fewer where their filter would pass half of the span."""
    causal: bool = True
    """Whether each step is smoothed from earlier steps alone. If not, the window is mirrored."""

    @field_validator("wavelet")
    @classmethod
    def _known(cls, name: str) -> str:
        import pywt

        if not any(name in pywt.wavelist(family) for family in _FAMILIES):
            raise ValueError("use haar, db1 to db38, sym2 to sym20 or coif1 to coif17")
        return name

    @property
    def components(self) -> tuple[str, ...]:
        levels = range(1, self._levels(self.span or USUAL_SPAN) + 1)
        return (*(f"detail_{level}" for level in levels), "trend")

    def prepare(self, task: Task) -> Self:
        levels = self.levels or 1
        least = max(LEAST_SPAN, self._reach(levels) + 1)
        require_room(self.span, least, f"level {levels} of {self.wavelet}", "levels or wavelet")
        span = choose_span(self.span, max(USUAL_SPAN, 2 * least), least, task)
        return self.model_copy(update={"span": span, "levels": self._levels(span)})

    def decompose(self, windows: Floats, keep: int) -> Floats:
        length, levels, taps = windows.shape[1], len(self.components) - 1, self._taps()
        reach, ahead = self._reach(levels), 0
        if not self.causal:  # forwards and then backwards, which undoes the delay
            taps, ahead = np.correlate(taps, taps, "full"), len(taps) - 1
        after = ahead * (2**levels - 1)
        # Mirrored at the ends, where wrapping around would mix the oldest steps into the newest.
        steps = np.arange(length - keep - reach, length + after) % (2 * length)
        smooth = windows[:, np.minimum(steps, 2 * length - 1 - steps)] - windows[:, -1:]
        parts = np.empty((len(windows), keep, levels + 1))
        parts[:, :, -1] = windows[:, -keep:] - windows[:, -1:]
        for level in range(levels):
            smooth = _filtered(smooth, taps, 2**level)
            after -= ahead * 2**level
            kept = smooth[:, : smooth.shape[1] - after][:, -keep:]
            parts[:, :, level] = parts[:, :, -1] - kept
            parts[:, :, -1] = kept
        parts[:, :, -1] += windows[:, -1:]
        return parts

    def _taps(self) -> Floats:
        """The weights of a step and of those before it, in the order that delays least."""
        import pywt

        taps = np.array(pywt.Wavelet(self.wavelet).rec_lo, dtype=np.float64)
        return np.asarray(taps / taps.sum())

    def _reach(self, levels: int) -> int:
        """Steps before a step that its last smoothing reads."""
        return (len(self._taps()) - 1) * ((1 << levels) - 1)

    def _levels(self, span: int) -> int:
        fitting = (levels for levels in range(5, 1, -1) if self._reach(levels) < span // 2)
        return self.levels or next(fitting, 1)


def _filtered(rows: Floats, taps: Floats, spacing: int) -> Floats:
    """The convolution with `taps` set `spacing` apart, where all of them lie within the rows."""
    length = rows.shape[1] - spacing * (len(taps) - 1)
    result = np.zeros((len(rows), length))
    for index, tap in enumerate(taps[::-1]):
        result += tap * rows[:, index * spacing : index * spacing + length]
    return result


@hookimpl
def prequent_decomposers() -> dict[str, type[Decomposer]]:
    return {"wavelet": Wavelet}
