"""Singular spectrum analysis, with double centring."""

from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import Field

from prequent import Decomposer, Floats, Task, hookimpl
from prequent_decomposers.spans import LEAST_SPAN, USUAL_SPAN, choose_span, require_room
from prequent_decomposers.units import restored, standardised

_USUAL_LAGS = 24
_NUMBERS_AT_ONCE = 2**18


class Ssa(Decomposer):
    """Splits each window into a trend, its main repeating shapes, strongest first, and the rest."""

    span: int | None = Field(default=None, ge=LEAST_SPAN)
    """Steps of history decomposed at each origin: 256, more for many `lags`, less in short data."""
    lags: int | None = Field(default=None, ge=2, le=2048)
    """Steps in a shape, known as L: 24, raised to whole seasons, within a third of the span."""
    modes: int = Field(default=4, ge=1, le=32)
    """Shapes to keep. A steady cycle takes two. Those past `lags` - 1 are zero."""

    @property
    def components(self) -> tuple[str, ...]:
        return ("trend", *(f"mode_{number}" for number in range(1, self.modes + 1)), "residual")

    def prepare(self, task: Task) -> Self:
        least = max(LEAST_SPAN, 2 * (self.lags or 0))
        require_room(self.span, least, f"{self.lags} lags", "lags")
        span = choose_span(self.span, max(USUAL_SPAN, 3 * (self.lags or 0)), least, task)
        return self.model_copy(update={"span": span, "lags": self._lags(span, task.season or 1)})

    def decompose(self, windows: Floats, keep: int) -> Floats:
        signals, deviation = standardised(windows)
        length = windows.shape[1]
        lags = min(self._lags(length), length)
        parts = np.zeros((len(windows), keep, len(self.components)))
        size = max(1, _NUMBERS_AT_ONCE // (length * lags))
        for first in range(0, len(windows), size):
            weights, shapes = _factors(signals[first : first + size], lags, self.modes)
            terms = _diagonal_means(weights, shapes, keep)
            parts[first : first + size, :, 0] = terms[0] + terms[1]
            parts[first : first + size, :, 1 : len(terms) - 1] = terms[2:].transpose(1, 2, 0)
        parts[:, :, -1] = signals[:, -keep:] - parts.sum(axis=2)
        return restored(parts, deviation, windows, slowest=0)

    def _lags(self, span: int, season: int = 1) -> int:
        # A cycle stays out of the trend only if a shape holds it a whole number of times.
        whole = -(-_USUAL_LAGS // season) * season
        fitting = min(whole, span // 3 // season * season) or min(_USUAL_LAGS, span // 3)
        return self.lags or max(2, fitting)


def _factors(signals: Floats, lags: int, modes: int) -> tuple[Floats, Floats]:
    """Terms of the matrix of each signal's stretches: weights `(n, stretches, terms)` of shapes
    `(n, lags, terms)`. The means of its rows and of its columns come first, then the modes.
    """
    stretches = sliding_window_view(signals, lags, axis=1).copy()
    levels = stretches.mean(axis=2, keepdims=True)
    stretches -= levels
    slope = stretches.mean(axis=1, keepdims=True)
    stretches -= slope
    vectors = np.linalg.eigh(stretches.mT @ stretches).eigenvectors
    shapes = np.ascontiguousarray(vectors[:, :, ::-1][:, :, : min(modes, lags - 1)])
    return (
        np.dstack([levels, np.ones_like(levels), stretches @ shapes]),
        np.dstack([np.ones_like(slope.mT), slope.mT, shapes]),
    )


def _diagonal_means(weights: Floats, shapes: Floats, keep: int) -> Floats:
    """`(terms, n, keep)`: each term at the last steps, averaged over the stretches that hold it."""
    weights = np.ascontiguousarray(weights[:, -keep:].transpose(2, 0, 1))
    stretches, lags = weights.shape[2], shapes.shape[1]
    sums = np.zeros((*weights.shape[:2], stretches + lags - 1))
    counts = np.zeros(stretches + lags - 1)
    for lag in range(lags):
        sums[:, :, lag : lag + stretches] += weights * shapes[:, lag].T[:, :, None]
        counts[lag : lag + stretches] += 1
    return sums[:, :, -keep:] / counts[-keep:]


@hookimpl
def prequent_decomposers() -> dict[str, type[Decomposer]]:
    return {"ssa": Ssa}
