"""Errors in the target's own units, and R squared."""

from dataclasses import replace
from typing import ClassVar, Literal

import numpy as np

from prequent import Floats, Metric, Outcomes, Score, hookimpl
from prequent_metrics.pooling import Pool, Pooled, as_score


class Mae(Pooled):
    """Mean absolute error."""

    def pooled(self, outcomes: Outcomes, pool: Pool) -> Score:
        return pool.mean(self.loss(outcomes))


class Mse(Mae):
    """Mean squared error."""

    squared: ClassVar[bool] = True

    def loss(self, outcomes: Outcomes) -> Floats:
        return outcomes.error**2


class Rmse(Mse):
    """Root mean squared error."""

    def pooled(self, outcomes: Outcomes, pool: Pool) -> Score:
        return root(super().pooled(outcomes, pool))


class Me(Pooled):
    """Mean error, actual minus forecast: above 0 when forecasts run low."""

    better: ClassVar[None] = None

    def pooled(self, outcomes: Outcomes, pool: Pool) -> Score:
        return pool.mean(outcomes.error)


class R2(Mse):
    """1 - the squared error / the actuals' variance. A trend alone takes it close to 1."""

    better: ClassVar[Literal["higher"]] = "higher"

    def pooled(self, outcomes: Outcomes, pool: Pool) -> Score:
        squared = super().pooled(outcomes, pool)
        values = 1 - np.append(squared.steps, squared.overall) / pool.variance(outcomes.actual)
        reason = "Undefined where the actuals do not vary." if np.isnan(values).any() else None
        return as_score(values, squared.counts, reason)


def root(squared: Score) -> Score:
    return replace(squared, steps=np.sqrt(squared.steps), overall=squared.overall**0.5)


@hookimpl
def prequent_metrics() -> dict[str, type[Metric]]:
    return {"mae": Mae, "mse": Mse, "rmse": Rmse, "me": Me, "r2": R2}
