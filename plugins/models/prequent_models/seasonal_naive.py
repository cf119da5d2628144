"""The baseline for data with a season."""

from typing import ClassVar, Self

import numpy as np
from pydantic import Field

from prequent import Floats, Histories, HistoryModel, InputError, Model, Task, hookimpl


class SeasonalNaive(HistoryModel):
    """The last season, repeated. A series shorter than a season gets its last value."""

    shortest: ClassVar[int] = 1

    period: int | None = Field(default=None, ge=1, le=1_000_000)
    """Steps in a season. Left out: the run's."""

    def prepare(self, task: Task) -> Self:
        if not (self.period or task.season):
            raise InputError("The data has no season. Set `season`, or this `period`.", ("period",))
        return self.model_copy(update={"period": self.period or task.season})

    def predict(self, state: None, histories: Histories) -> Floats:
        period = self.period or 1
        steps = np.arange(histories.task.horizon) % period
        forecasts = []
        for batch in histories.batches(max(1, 2**22 // period)):
            season, short = batch.tail(period), batch.lengths[:, None] < period
            forecasts.append(np.where(short, season[:, -1:], season[:, steps]))
        return np.concatenate(forecasts)


@hookimpl
def prequent_models() -> dict[str, type[Model]]:
    return {"seasonal_naive": SeasonalNaive}
