"""Forecasting whether the target rises."""

from dataclasses import replace

import numpy as np

from prequent.contracts.forecast import Forecast
from prequent.contracts.histories import Histories
from prequent.contracts.plugin import State, Task
from prequent.errors import InputError
from prequent.stages.stage import Wrapper

_ROUNDING = 1e-12
"""A forecast this close to the last value, as after a transform and its inverse, is no rise."""
_RECENT = 30


class Direction(Wrapper):
    """Has the value forecast, and compares it with the last one known."""

    def check(self, task: Task) -> None:
        if task.own_quantiles:
            raise InputError(
                "This model gives no chance of a rise. Use `conformal`.", ("interval",)
            )
        super().check(replace(task, predict="value"))

    def inward(self, learned: State, histories: Histories) -> Histories:
        return histories.facing(replace(histories.task, predict="value"))

    def outward(self, learned: State, histories: Histories, forecast: Forecast) -> Forecast:
        recent = histories.tail(_RECENT)
        rise, usual = forecast.point - recent[:, -1:], np.abs(np.diff(recent)).mean(axis=1)
        rises = (rise > _ROUNDING * np.abs(recent[:, -1:])).astype(np.float64)
        # A rough chance, for the interval method to calibrate: the rise against the usual change.
        chance = (1 + np.tanh(rise / np.where(usual > 0, usual, np.inf)[:, None])) / 2
        return Forecast(rises, probability=chance)


class Likelier(Wrapper):
    """For a model that learns direction itself, and gives the chance of a rise."""

    def outward(self, learned: State, histories: Histories, forecast: Forecast) -> Forecast:
        rises = (forecast.point > 0.5).astype(np.float64)
        return Forecast(rises, probability=forecast.point.clip(0, 1))
