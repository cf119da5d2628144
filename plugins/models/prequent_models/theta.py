"""The Theta method."""

from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from prequent import Context, Floats, Histories, HistoryModel, State, Task, hookimpl
from prequent_models.rolling import stretches, training
from prequent_models.seasons import chosen_period, is_seasonal, profile
from prequent_models.smoothing import Form, Start, Weights, adjusted, estimate, roll


class Theta(HistoryModel):
    """Simple exponential smoothing that drifts along part of the trend, around a fixed season."""

    pooled: ClassVar[bool] = False
    restrained: ClassVar[bool] = True
    ignores: ClassVar[tuple[str, ...]] = ("past", "known")

    theta: float = Field(2, ge=1, le=1e6)
    """The drift is `1 - 1 / theta` of the least-squares slope: none at 1, half at 2."""
    seasonal: Literal["auto", "none", "add", "mul"] = "auto"
    """How the season is taken out. `auto` tests for one. `mul` is `add` unless all is positive."""
    period: int | None = Field(None, ge=1, le=10_000)
    """Steps in a season. By default the run's."""

    def prepare(self, task: Task) -> Self:
        chosen_period(self.period, task, "seasonal" if self.seasonal in ("add", "mul") else None)
        return self

    def fit(self, histories: Histories, context: Context) -> State:
        period = chosen_period(self.period, context.task)
        stretch, extent = training(histories, period)
        readings = stretch.readings
        if self.seasonal == "none" or (
            self.seasonal == "auto" and not is_seasonal(readings, period)
        ):
            period = 1
        multiplicative = bool(self.seasonal != "add" and np.nanmin(readings) > 0)
        values = adjusted(readings, profile(readings, period, multiplicative), multiplicative)
        start = Start(values[0], 0.0, np.zeros(1), False)
        weights, _ = estimate(values, Form("add", "none", "none"), start)
        slope = np.polyfit(range(len(values)), values - values[0], 1)[0] if len(values) > 1 else 0
        return {
            "alpha": weights.level,
            "drift": float(slope) * (1 - 1 / self.theta),
            "period": period,
            "multiplicative": multiplicative,
            "extent": extent,
        }

    def predict(self, state: State, histories: Histories) -> Floats:
        drift, multiplicative = state["drift"], state["multiplicative"]
        forecasts = []
        for stretch in stretches(histories, state["extent"]):
            seasonal = profile(stretch.readings[: stretch.settled], state["period"], multiplicative)
            first = float(adjusted(stretch.readings[:1], seasonal, multiplicative)[0])
            start = Start(first - drift, drift, seasonal, multiplicative)
            forecasts.append(roll(stretch, start, Weights(state["alpha"]), histories.task.horizon))
        return np.concatenate(forecasts)


@hookimpl
def prequent_models() -> dict[str, type[Theta]]:
    return {"theta": Theta}
