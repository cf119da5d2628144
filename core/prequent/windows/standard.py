"""Standardising windows and targets across all series."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from prequent.arrays import Floats
from prequent.contracts.model import Windows
from prequent.windows.scales import inverse

_ROUNDING = 1e-7
"""In a series' own scale, a spread below this is rounding noise, which must not be magnified."""


@dataclass(frozen=True)
class Standard:
    """A center and a spread for each column on the last axis."""

    center: Floats
    spread: Floats

    @classmethod
    def neutral(cls, columns: int) -> Standard:
        return cls(np.zeros(columns), np.ones(columns))

    @classmethod
    def of(cls, values: Floats) -> Standard:
        columns = values.reshape(int(np.prod(values.shape[:-1])), values.shape[-1])
        real = ~np.isnan(columns)
        count = np.maximum(real.sum(axis=0), 1)
        center = np.where(real, columns, 0).sum(axis=0) / count
        spread = np.sqrt((np.where(real, columns - center, 0) ** 2).sum(axis=0) / count)
        return cls(center, spread)

    @classmethod
    def of_columns(cls, values: Floats) -> Standard:
        """For the user's columns, whose size is arbitrary: only rounding counts as no spread."""
        standard = cls.of(values)
        moved = standard.spread > 1e-13 * np.abs(standard.center)
        return cls(standard.center, np.where(moved, standard.spread, 0.0))

    @classmethod
    def of_some_columns(cls, values: Floats) -> Standard:
        """The same from a sample of the series: what is flat there may move elsewhere."""
        standard = cls.of_columns(values)
        return cls(standard.center, np.where(standard.spread > 0, standard.spread, 1.0))

    @classmethod
    def of_sample(cls, values: Floats) -> Standard:
        """For values in their series' scale: what is flat in a sample may move elsewhere."""
        standard = cls.of(values)
        return cls(standard.center, np.where(standard.spread > _ROUNDING, standard.spread, 1.0))

    @classmethod
    def of_targets(cls, values: Floats) -> Standard:
        """For all the targets: a change that never varied is forecast as it is."""
        standard = cls.of(values)
        return cls(standard.center, np.where(standard.spread > _ROUNDING, standard.spread, 0.0))

    def __add__(self, other: Standard) -> Standard:
        return Standard(np.append(self.center, other.center), np.append(self.spread, other.spread))

    def apply(self, values: Floats) -> Floats:
        """Standardise into a new array. What was never read counts as the center."""
        shape = values.shape
        repeats = shape[1] if values.ndim == 3 else 1
        # As one long row a window, which NumPy runs through much faster than a short last axis.
        standard = values.reshape(len(values), -1) - np.tile(self.center, repeats)
        standard *= np.tile(inverse(self.spread), repeats)
        standard[np.isnan(standard)] = 0
        return standard.reshape(shape)

    def invert(self, values: Floats) -> Floats:
        return values * self.spread + self.center


@dataclass(frozen=True)
class Standards:
    """One model's standards."""

    sequence: Standard
    ahead: Standard
    static: Standard
    targets: Standard

    def apply(self, windows: Windows) -> Windows:
        return Windows(
            self.sequence.apply(windows.sequence),
            self.ahead.apply(windows.ahead),
            self.static.apply(windows.static),
            windows.names,
        )
