"""Each series' own scale, so that one model can serve series of any size."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from prequent.arrays import Floats, Ints
from prequent.panel import Panel
from prequent.windows.stacks import stacks


@dataclass(frozen=True)
class Scale:
    """For each of `n` rows: every column's mean and deviation, and the size of a typical change."""

    numbers: Floats
    """`(n, 2 * columns + 1)`."""

    def from_zero(self) -> Scale:
        """With the target measured from 0, in units of its mean."""
        numbers = self.numbers.copy()
        numbers[:, 0], numbers[:, -1] = 0, self.numbers[:, 0]
        return Scale(numbers)

    @property
    def center(self) -> Floats:
        return self.numbers[:, :-1:2]

    @property
    def spread(self) -> Floats:
        return self.numbers[:, 1:-1:2]

    @property
    def unit(self) -> Floats:
        """`(n, 1)`: the mean absolute change over the anchor's lag, or else the target's spread."""
        return self.numbers[:, -1:]


@dataclass(frozen=True)
class Scales:
    """The scales of the training series. Without `names`, one scale serves every series."""

    names: tuple[str, ...]
    numbers: Floats

    @classmethod
    def neutral(cls, panel: Panel) -> Scales:
        return cls((), np.array([[*(0.0, 1.0) * len(panel.columns), 1.0]]))

    @classmethod
    def fit(cls, training: Panel, lag: int, fewest: int) -> Scales:
        # At horizon 0 the target follows from the inputs' actual sizes, whatever the series.
        if not training.horizon:
            return cls((), running(training.values, 0)[-1:].copy())
        numbers = np.empty((len(training.names), 2 * len(training.columns) + 1))
        for series, values in stacks(training, training.values):
            numbers[series] = running(values, lag)[-1]
        # One that is new, or has never moved, has yet to show its scale.
        shown = (training.lengths >= fewest) & (numbers[:, 1] > 0)
        shown |= not shown.any()
        return cls(tuple(compress(training.names, shown)), numbers[shown])

    @classmethod
    def joined(cls, parts: Sequence[Scales]) -> Scales:
        names = tuple(name for each in parts for name in each.names)
        return cls(names, np.concatenate([each.numbers for each in parts])) if names else parts[0]

    def table(self, panel: Panel, lag: int) -> tuple[Floats, Ints, Ints]:
        """Scales, and for series `s` the one at its step `t`: `base[s] + moving[s] * t`.

        Any other series is scaled by its own history up to each origin.
        """
        base, moving = np.zeros((2, len(panel.names)), dtype=np.int64)
        tables, size = [self.numbers], len(self.numbers)
        places = {name: place for place, name in enumerate(self.names)}
        for series, name in enumerate(panel.names if places else ()):
            base[series] = places.get(name, size)
            if name not in places:
                start = panel.starts[series]
                tables.append(running(panel.values[start : start + panel.lengths[series]], lag))
                moving[series], size = 1, size + len(tables[-1])
        return np.concatenate(tables), base, moving


def running(values: Floats, lag: int) -> Floats:
    """`Scale.numbers` for every row of `(length, ..., columns)`, from that row and those before."""
    # Measured from the first reading, so that values near 1e9 keep their variance.
    origin = np.take_along_axis(values, np.argmax(~np.isnan(values), axis=0)[None], axis=0)
    shifted = values - origin
    mean = _running_mean(shifted)
    numbers = np.empty((*values.shape[:-1], 2 * values.shape[-1] + 1))
    numbers[..., :-1:2] = origin + mean
    numbers[..., 1:-1:2] = np.sqrt(np.maximum(_running_mean(shifted**2) - mean**2, 0))
    numbers[..., -1] = numbers[..., 1]
    if 0 < lag < len(values):
        change = _running_mean(np.abs(values[lag:, ..., 0] - values[:-lag, ..., 0]))
        numbers[lag:, ..., -1] = np.where(np.isnan(change), numbers[lag:, ..., 1], change)
    return numbers


def _running_mean(values: Floats) -> Floats:
    real = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        mean: Floats = np.cumsum(np.where(real, values, 0), axis=0) / np.cumsum(real, axis=0)
    return mean


def inverse(spread: Floats, least: float = 0.0) -> Floats:
    """`1 / spread`, and 0 for an input that never moved in training and so taught nothing."""
    inverted: Floats = np.divide(1.0, spread, out=np.zeros(spread.shape), where=spread > least)
    return inverted
