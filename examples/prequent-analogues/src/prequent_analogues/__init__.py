"""Forecasts from what followed similar stretches of the past."""

from typing import ClassVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import Field

from prequent import Floats, Histories, HistoryModel, State, hookimpl


class Analogues(HistoryModel):
    """The last value, plus the median change after the stretches most like the latest one."""

    ignores: ClassVar[tuple[str, ...]] = ("past", "known")

    steps: int = Field(default=12, ge=1, le=1000)
    """The length of a stretch."""
    count: int = Field(default=10, ge=1, le=1000)
    """How many stretches are taken."""

    def predict(self, state: State, histories: Histories) -> Floats:
        return np.array([self._after(each.values, histories.task.horizon) for each in histories])

    def _after(self, values: Floats, horizon: int) -> Floats:
        if len(values) < self.steps + horizon:
            return np.full(horizon, values[-1])
        stretches = sliding_window_view(values, self.steps + horizon)
        changes = stretches - stretches[:, self.steps - 1, None]
        distances = np.abs(changes[:, : self.steps] - (values[-self.steps :] - values[-1])).sum(1)
        nearest = np.argsort(distances, stable=True)[: self.count]
        return np.asarray(values[-1] + np.median(changes[nearest, self.steps :], axis=0))


@hookimpl
def prequent_models() -> dict[str, type[Analogues]]:
    return {"analogues": Analogues}
