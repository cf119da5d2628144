"""Forecasting whether the target rises."""

from dataclasses import replace

import numpy as np

from prequent.arrays import Floats
from prequent.contracts.histories import Histories
from prequent.contracts.plugin import State, Task
from prequent.stages.stage import Wrapper

_ROUNDING = 1e-12
"""A forecast this close to the last value, as after a transform and its inverse, is no rise."""


class Direction(Wrapper):
    """Has the value forecast, and compares it with the last one known."""

    def check(self, task: Task) -> None:
        super().check(replace(task, predict="value"))

    def inward(self, learned: State, histories: Histories) -> Histories:
        return histories.facing(replace(histories.task, predict="value"))

    def outward(self, learned: State, histories: Histories, values: Floats) -> Floats:
        last = histories.tail(1)
        return (values - last > _ROUNDING * np.abs(last)).astype(np.float64)


class Likelier(Wrapper):
    """For a model that learns direction itself, and gives the chance of a rise."""

    def outward(self, learned: State, histories: Histories, values: Floats) -> Floats:
        return (values > 0.5).astype(np.float64)
