"""Errors relative to the size of the data, which can be averaged over different series."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np

from prequent import Floats, Metric, Outcomes, Score, hookimpl
from prequent_metrics.errors import Mae, root
from prequent_metrics.pooling import Pool, Pooled, as_score
from prequent_metrics.scales import mean_changes


class Relative(Pooled):
    """Absolute error over a size. Where that is 0 the forecast is left out, and counted."""

    undefined: ClassVar[str]

    @abstractmethod
    def size(self, outcomes: Outcomes) -> Floats: ...

    def loss(self, outcomes: Outcomes) -> Floats:
        size = self.size(outcomes)
        return np.abs(outcomes.error) / np.where(size > 0, size, np.nan)

    def pooled(self, outcomes: Outcomes, pool: Pool) -> Score:
        loss = self.loss(outcomes)
        dropped = pool.count(outcomes.actual) - pool.count(loss)
        reason = f"Undefined {self.undefined}: {dropped:,} forecasts are left out."
        return pool.mean(loss, reason if dropped else None)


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
        return mean_changes(outcomes, outcomes.season or 1, np.abs, trim_zeros=False)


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
        return mean_changes(outcomes, 1, np.square, trim_zeros=True)

    def loss(self, outcomes: Outcomes) -> Floats:
        return super().loss(outcomes) * np.abs(outcomes.error)

    def pooled(self, outcomes: Outcomes, pool: Pool) -> Score:
        return root(super().pooled(outcomes, pool))


class Wape(Pooled):
    """The sum of the absolute errors, in percent of the sum of the absolute actuals."""

    def loss(self, outcomes: Outcomes) -> Floats:
        return np.asarray(100 * np.abs(outcomes.error) / (self.loss_unit(outcomes) or np.nan))

    def loss_unit(self, outcomes: Outcomes) -> float:
        return Score.mean(np.abs(outcomes.actual)).overall

    def pooled(self, outcomes: Outcomes, pool: Pool) -> Score:
        return over_actuals(100 * np.abs(outcomes.error), outcomes.actual, pool)


class Bias(Pooled):
    """Forecasts less actuals, in percent of the absolute actuals: below 0 when they run low."""

    better: ClassVar[None] = None

    def pooled(self, outcomes: Outcomes, pool: Pool) -> Score:
        return over_actuals(100 * (outcomes.forecast - outcomes.actual), outcomes.actual, pool)


def over_actuals(values: Floats, actual: Floats, pool: Pool) -> Score:
    """The sum of `(n, steps)` values over that of the absolute actuals, leaving out NaN."""
    mean, size = pool.mean(values), pool.mean(np.where(np.isnan(values), np.nan, np.abs(actual)))
    sizes = np.append(size.steps, size.overall)
    ratios = np.append(mean.steps, mean.overall) / np.where(sizes > 0, sizes, np.nan)
    reason = "Undefined where every actual is 0." if (sizes == 0).any() else None
    return as_score(ratios, mean.counts, reason)


@hookimpl
def prequent_metrics() -> dict[str, type[Metric]]:
    return {"mape": Mape, "smape": Smape, "mase": Mase, "rmsse": Rmsse, "wape": Wape, "bias": Bias}
