"""Errors relative to the size of the data, which can be averaged over different series."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np

from prequent import Floats, Metric, Outcomes, Score, hookimpl
from prequent_metrics.errors import Mae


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
        sizes = np.zeros(len(outcomes.training))
        for series, readings in enumerate(outcomes.training):
            changes = np.abs(readings[lag:] - readings[:-lag])
            sizes[series] = np.nansum(changes) / max((~np.isnan(changes)).sum(), 1)
        return sizes[outcomes.series, None]


@hookimpl
def prequent_metrics() -> dict[str, type[Metric]]:
    return {"mape": Mape, "smape": Smape, "mase": Mase}
