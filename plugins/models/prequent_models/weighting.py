"""Weighing forecasters by their errors on the end of the training span."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from prequent import Floats, Histories, Outcomes

_MOST_FORECASTS = 2_000_000


@dataclass(frozen=True)
class Split:
    """How to divide the training span for an inner backtest."""

    length: int
    """Steps to plan for: what nearly all series have, counting each by its rows."""
    test: int
    stride: int

    @classmethod
    def of(cls, histories: Histories) -> Self:
        """The last fifth, or one horizon if that is longer."""
        lengths, steps = histories.lengths, len(histories.task.steps)
        short, usual = np.quantile(lengths, [0.05, 0.5], weights=lengths, method="inverted_cdf")
        # A minority too short to be tested must not deny the others their backtest.
        length = int(max(short, min(usual, 3 * steps + (histories.task.season or 0))))
        test = max(steps, length // 5)
        forecasts = (test - steps + 1) * steps * len(lengths)
        return cls(length, test, math.ceil(forecasts / _MOST_FORECASTS))


def weigh(outcomes: Sequence[Outcomes], split: Split) -> Floats:
    """`(series + 1, forecasters)`: weights for each series, and last those for any other.

    A weight falls with a power of the forecaster's error over all series. The power grows with
    the horizons tested, so little evidence gives an average and much evidence a choice. The error
    on the series itself is noisier, and counts once.
    """
    first = outcomes[0]
    errors = np.column_stack(
        [
            np.bincount(each.series, np.nansum(np.abs(each.error), axis=1), len(first.names) + 1)
            for each in outcomes
        ]
    )
    usual = errors.mean(axis=1, keepdims=True)
    tested = usual[:, 0] > 0
    relative = np.ones(errors.shape)
    relative[tested] = np.maximum(errors[tested] / usual[tested], 1e-9)
    overall = relative[tested].mean(axis=0) if tested.any() else relative[0]
    power = 6 * (split.test / first.actual.shape[1]) ** 0.25
    weights: Floats = (overall.min() / overall) ** power / relative
    weights /= weights.sum(axis=1, keepdims=True)
    return weights


def for_rows(weights: Floats, names: Sequence[str], histories: Histories) -> Floats:
    """`(forecasters, n)`: what `weigh` gave for the series of each history."""
    places = {name: place for place, name in enumerate(names)}
    return weights[[places.get(name, -1) for name in histories.series]].T
