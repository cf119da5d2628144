"""Errors in the target's own units, and R squared."""

from dataclasses import replace
from typing import ClassVar, Literal

import numpy as np

from prequent import Floats, Metric, Outcomes, Score, hookimpl


class Mae(Metric):
    """Mean absolute error."""

    def score(self, outcomes: Outcomes) -> Score:
        return Score.mean(self.loss(outcomes))


class Mse(Mae):
    """Mean squared error."""

    squared: ClassVar[bool] = True

    def loss(self, outcomes: Outcomes) -> Floats:
        return outcomes.error**2


class Rmse(Mse):
    """Root mean squared error."""

    def score(self, outcomes: Outcomes) -> Score:
        return root(super().score(outcomes))


class Me(Metric):
    """Mean error, actual minus forecast: above 0 when forecasts run low."""

    better: ClassVar[None] = None

    def score(self, outcomes: Outcomes) -> Score:
        return Score.mean(outcomes.error)


class R2(Mse):
    """1 - the squared error / the actuals' variance. A trend alone takes it close to 1."""

    better: ClassVar[Literal["higher"]] = "higher"

    def score(self, outcomes: Outcomes) -> Score:
        squared = super().score(outcomes)
        variances = np.array([_variance(each) for each in (*outcomes.actual.T, outcomes.actual)])
        values = 1 - np.append(squared.steps, squared.overall) / variances
        reason = "Undefined where the actuals do not vary." if np.isnan(values).any() else None
        return Score(values[:-1], float(values[-1]), squared.counts, reason)


def root(squared: Score) -> Score:
    return replace(squared, steps=np.sqrt(squared.steps), overall=squared.overall**0.5)


def _variance(actual: Floats) -> float:
    real = actual[~np.isnan(actual)]
    return float(real.var()) if len(real) and np.ptp(real) else np.nan


@hookimpl
def prequent_metrics() -> dict[str, type[Metric]]:
    return {"mae": Mae, "mse": Mse, "rmse": Rmse, "me": Me, "r2": R2}
