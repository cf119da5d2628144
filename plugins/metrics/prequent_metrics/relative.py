"""Errors relative to the size of the data, which can be averaged over different series."""

from abc import abstractmethod
from collections.abc import Callable
from typing import ClassVar

import numpy as np

from prequent import Floats, Metric, Outcomes, Score, hookimpl
from prequent_metrics.errors import Mae, root


class Relative(Metric):
    """Absolute error over a size. Where that is 0 the forecast is left out, and counted."""

    undefined: ClassVar[str]

    @abstractmethod
    def size(self, outcomes: Outcomes) -> Floats: ...

    def loss(self, outcomes: Outcomes) -> Floats:
        size = self.size(outcomes)
        return np.abs(outcomes.error) / np.where(size > 0, size, np.nan)

    def score(self, outcomes: Outcomes) -> Score:
        loss = self.loss(outcomes)
        dropped = np.isnan(loss).sum() - np.isnan(outcomes.actual).sum()
        reason = f"Undefined {self.undefined}: {dropped:,} forecasts are left out."
        return Score.mean(loss, reason if dropped else None)


class Mape(Relative):
    """Mean absolute error in percent of the actual."""

    undefined: ClassVar[str] = "where the actual is 0"

    def size(self, outcomes: Outcomes) -> Floats:
        return np.abs(outcomes.actual) / 100


class Smape(Mae):
    """Symmetric MAPE as in the M4 competition, from 0 to 200. Forecasting 0 for 0 is no error."""

    def loss(self, outcomes: Outcomes) -> Floats:
        both = np.abs(outcomes.actual) + np.abs(outcomes.forecast)
        loss: Floats = 200 * np.abs(outcomes.error) / np.where(both == 0, 1, both)
        return loss


class Mase(Relative):
    """Mean absolute error over the seasonal naive forecast's on the training span, as in M4."""

    undefined: ClassVar[str] = (
        "for a series that never changed over a season in its own training span, or has none"
    )

    def size(self, outcomes: Outcomes) -> Floats:
        lag = outcomes.season or 1
        return _by_series(outcomes, lambda readings: np.abs(readings[lag:] - readings[:-lag]))


class Rmsse(Relative):
    """Root mean squared error, with each series scaled by its one-step changes in training.

    The scale is M5's: the mean squared change, from the first reading that is not 0. M5 takes a
    root for each series and averages those, which over a few steps of mostly zeros is lowest for
    forecasts below the mean. Here the scaled squared errors of all series are averaged before the
    root, so the mean is always best. For one series the two agree.
    """

    squared: ClassVar[bool] = True
    undefined: ClassVar[str] = (
        "for a series that never changed after the first reading other than 0 in its training "
        "span, or has none"
    )

    def size(self, outcomes: Outcomes) -> Floats:
        return _by_series(outcomes, _squared_changes)

    def loss(self, outcomes: Outcomes) -> Floats:
        return super().loss(outcomes) * np.abs(outcomes.error)

    def score(self, outcomes: Outcomes) -> Score:
        return root(super().score(outcomes))


class Wape(Metric):
    """The sum of the absolute errors, in percent of the sum of the absolute actuals."""

    def loss(self, outcomes: Outcomes) -> Floats:
        size = Score.mean(np.abs(outcomes.actual)).overall
        return np.asarray(100 * np.abs(outcomes.error) / (size or np.nan))

    def score(self, outcomes: Outcomes) -> Score:
        return over_actuals(100 * np.abs(outcomes.error), outcomes.actual)


class Bias(Metric):
    """Forecasts less actuals, in percent of the absolute actuals: below 0 when they run low."""

    better: ClassVar[None] = None

    def score(self, outcomes: Outcomes) -> Score:
        return over_actuals(100 * (outcomes.forecast - outcomes.actual), outcomes.actual)


def over_actuals(values: Floats, actual: Floats) -> Score:
    """The sum of `(n, steps)` values over that of the absolute actuals, leaving out NaN."""
    mean, size = Score.mean(values), Score.mean(np.where(np.isnan(values), np.nan, np.abs(actual)))
    sizes = np.append(size.steps, size.overall)
    ratios = np.append(mean.steps, mean.overall) / np.where(sizes > 0, sizes, np.nan)
    reason = "Undefined where every actual is 0." if (sizes == 0).any() else None
    return Score(ratios[:-1], float(ratios[-1]), mean.counts, reason)


def _by_series(outcomes: Outcomes, changes: Callable[[Floats], Floats]) -> Floats:
    """`(n, 1)`: the mean of some changes in the training span of each row's series, or else 0."""
    series, rows = np.unique(outcomes.series, return_inverse=True)
    sizes = np.zeros(len(series))
    for place, each in enumerate(series.tolist()):
        found = changes(outcomes.training[each])
        found = found[~np.isnan(found)]
        sizes[place] = found.sum() / max(len(found), 1)
    return sizes[rows, None]


def _squared_changes(readings: Floats) -> Floats:
    started = np.logical_or.accumulate(np.abs(readings) > 0)
    return np.asarray(np.diff(readings[started]) ** 2)


@hookimpl
def prequent_metrics() -> dict[str, type[Metric]]:
    return {"mape": Mape, "smape": Smape, "mase": Mase, "rmsse": Rmsse, "wape": Wape, "bias": Bias}
