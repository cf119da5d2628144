"""Weighing forecasters by their errors on the end of the training span."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from prequent import Context, Floats, Histories, Metric, Outcomes

_MOST_FORECASTS = 2_000_000


@dataclass(frozen=True)
class Split:
    """How to divide the training span for an inner backtest."""

    length: int
    """Steps to plan for: what nearly all series have, counting each by its rows."""
    test: int
    stride: int

    @classmethod
    def of(cls, histories: Histories, most: int = _MOST_FORECASTS) -> Self:
        """The last fifth, or one horizon if that is longer, with about `most` forecasts in it."""
        task, lengths = histories.task, histories.lengths
        steps = max(task.horizon, 1)
        short, usual = np.quantile(lengths, [0.05, 0.5], weights=lengths, method="inverted_cdf")
        # A minority too short to be tested must not deny the others their backtest.
        length = int(max(short, min(usual, 3 * steps + (task.season or 0))))
        test = max(steps, length // 5)
        stride = math.ceil((test - steps + 1) * len(task.steps) * len(lengths) / most)
        # Origins must not all fall at one place in the season.
        while math.gcd(stride, task.season or 1) > 1:
            stride += 1
        return cls(length, test, stride)


def aims_at_mean(context: Context) -> bool:
    """Whether the run's first metric rewards the mean, and not the median."""
    if context.task.reconciled:  # Means add up. Medians do not, and their sums run low.
        return True
    if context.metric is None:
        return context.task.sparse
    metric = context.registry.build(Metric, context.metric)
    # It scores no point, and the median of what is mostly zero says nothing.
    return context.task.sparse if metric.probabilistic else metric.squared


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


def judged(outcomes: Sequence[Outcomes], squared: bool) -> tuple[Floats, Floats]:
    """Each forecaster's error over the best one's; and `(series + 1, forecasters)`, how much
    larger its error is on each series than it usually is. The last row is for any other series.
    """
    first, power = outcomes[0], 1 + squared

    def summed(values: Floats) -> Floats:
        sums = np.bincount(first.series, np.nansum(values, axis=1), len(first.names) + 1)
        return np.asarray(sums, np.float64)

    counts = summed(1.0 * ~np.isnan(first.actual)).clip(1)[:, None]
    sums = np.column_stack([summed(np.abs(each.error) ** power) for each in outcomes])
    errors = (sums / counts) ** (1 / power)
    usual = np.median(errors, axis=1, keepdims=True)
    usual = np.where(usual > 0, usual, errors.mean(axis=1, keepdims=True))
    own = np.ones(errors.shape)
    if not (tested := usual[:, 0] > 0).any():
        return own[0], own
    # A series counts by its own changes, as in MASE; but one that was still must not swamp all.
    changes = np.array([*(_change(each, first.season or 1) for each in first.training), 0])
    scaled = (errors[tested] / (changes[:, None] + usual / 5)[tested]).clip(1e-9)
    overall = (scaled**power).mean(axis=0) ** (1 / power)
    logs = np.log((errors[tested] / usual[tested]).clip(1e-2))
    own[tested] = np.exp(logs - logs.mean(axis=0))
    return overall / overall.min(), own


def _change(readings: Floats, lag: int) -> float:
    changes = np.abs(readings[lag:] - readings[:-lag])
    return float(np.nansum(changes) / max(np.count_nonzero(~np.isnan(changes)), 1))


def for_rows(weights: Floats, names: Sequence[str], histories: Histories) -> Floats:
    """`(forecasters, n)`: what `weigh` gave for the series of each history."""
    places = {name: place for place, name in enumerate(names)}
    return weights[[places.get(name, -1) for name in histories.series]].T
